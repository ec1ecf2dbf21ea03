// Uses tsdnn from CommonJS.
require('./recognize.cjs')(require('tsdnn'));
