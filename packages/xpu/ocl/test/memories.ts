// The ways of keeping memory that the tests' OpenCL device has. There are none if the tests leave OpenCL out.
import { listOclMemories } from '../src/index.js';

const chosen = /(?:^|,)\s*ocl(?::(\d+))?\s*(?:,|$)/.exec(process.env.TSDNN_TEST_ENGINES ?? '');

export const index = Number(chosen?.[1] ?? 0);
export const memories = chosen ? listOclMemories(index) : [];
