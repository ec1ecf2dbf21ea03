// The example is a real adapter.
import { describeAdapter } from '@tsdnn/conformance';
import { openTinyEngine } from '../src/tiny-engine.js';

describeAdapter('tiny', openTinyEngine);
