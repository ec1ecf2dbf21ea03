// Which Level Zero driver the tests have.

export const hasDriver = (process.env.TSDNN_TEST_ENGINES ?? '').split(',').some((name) => name.trim() === 'ze');

/** It can lose its device on request, and runs under the validation layer. */
export const hasTestDriver = hasDriver && Boolean(process.env.ZE_ENABLE_ALT_DRIVERS?.includes('ze_test_driver'));
