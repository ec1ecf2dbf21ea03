// Shares the groups of a launch among threads. This runs in workers: see source.ts for what it may use.
//
// Each thread has a count of the chunks that are left of its own contiguous range, and takes from the others' when
// that runs out. A thread reads what the launch is only after it has claimed a chunk, and the leader changes that
// only when every chunk is done. So a helper may come late, or not at all, and nobody waits for it.
import type { WasmMemory } from '../web-assembly.js';
import type { KernelFunction, Setup } from './protocol.js';

export interface Team {
  /** For the leader: runs a launch whose arguments are in place. It throws if a group has trapped. */
  launch(kernel: number, width: number, height: number, depth: number): void;
  /** For the leader: lets the helpers go. */
  endRun(): void;
  /** For a helper: works until the leader has ended as many runs as this has been called. */
  help(): void;
}

interface Member extends Team {
  runGroups(kernel: number, width: number, height: number, from: number, to: number): void;
  takeChunks(): void;
  runChunk(owner: number, left: number): void;
  awaitChange(word: number, value: number): void;
  wake(word: number): void;
}

export function createTeam(memory: WasmMemory, kernels: ReadonlyMap<number, KernelFunction>, setup: Setup): Team {
  const { layout, thread, threads } = setup;
  const localMemory = layout.localMemory + thread * layout.localMemoryBytes;
  const words = new Int32Array(memory.buffer, 0, layout.arguments / Int32Array.BYTES_PER_ELEMENT);

  // Words that different threads write lie two cache lines apart, since lines are fetched in pairs.
  const SPACING = 32;
  const [BELL, SLEEPERS, ENDED_RUNS, TRAPPED, CHUNKS, KERNEL, WIDTH, HEIGHT, DEPTH] = [0, 1, 2, 3, 4, 5, 6, 7, 8];
  const UNFINISHED = SPACING;
  const FIRST_COUNT = 2 * SPACING;
  // Fine enough to even out the threads, and coarse enough that claiming costs little beside tiny groups.
  const CHUNKS_PER_THREAD = 64;
  // About half a millisecond, which bridges the gap between two launches.
  const SPINS = 50_000;
  let helpedRuns = 0;

  const member: Member = {
    launch(kernel, width, height, depth): void {
      const groups = width * height * depth;
      if (threads === 1 || groups <= 1) {
        member.runGroups(kernel, width, height, 0, groups);
        return;
      }
      const chunks = Math.min(groups, threads * CHUNKS_PER_THREAD);
      words.set([0, chunks, kernel, width, height, depth], TRAPPED);
      Atomics.store(words, UNFINISHED, chunks);
      for (let owner = 0; owner < threads; owner++) {
        const count = Math.ceil(((owner + 1) * chunks) / threads) - Math.ceil((owner * chunks) / threads);
        Atomics.store(words, FIRST_COUNT + owner * SPACING, count);
      }
      Atomics.add(words, BELL, 1);
      member.wake(BELL);
      member.takeChunks();
      for (let left = Atomics.load(words, UNFINISHED); left > 0; left = Atomics.load(words, UNFINISHED)) {
        member.awaitChange(UNFINISHED, left);
      }
      if (words[TRAPPED]) throw new Error('a group has trapped');
    },

    endRun(): void {
      if (threads === 1) return;
      Atomics.add(words, ENDED_RUNS, 1);
      Atomics.add(words, BELL, 1);
      member.wake(BELL);
    },

    help(): void {
      helpedRuns = (helpedRuns + 1) | 0;
      for (;;) {
        const rung = Atomics.load(words, BELL);
        if (((Atomics.load(words, ENDED_RUNS) - helpedRuns) | 0) >= 0) return;
        member.takeChunks();
        member.awaitChange(BELL, rung);
      }
    },

    runGroups(kernel, width, height, from, to): void {
      const run = kernels.get(kernel) as KernelFunction;
      for (let group = from; group < to; group++) {
        const row = Math.floor(group / width);
        run(layout.arguments, group - row * width, row % height, Math.floor(row / height), localMemory);
      }
    },

    takeChunks(): void {
      for (let turn = 0; turn < threads; turn++) {
        const owner = (thread + turn) % threads;
        const count = FIRST_COUNT + owner * SPACING;
        while (Atomics.load(words, count) > 0) {
          const left = Atomics.sub(words, count, 1);
          if (left > 0) member.runChunk(owner, left);
        }
      }
    },

    runChunk(owner, left): void {
      const chunks = words[CHUNKS];
      const chunk = Math.ceil(((owner + 1) * chunks) / threads) - left;
      const groups = words[WIDTH] * words[HEIGHT] * words[DEPTH];
      const from = Math.floor((chunk * groups) / chunks);
      const to = Math.floor(((chunk + 1) * groups) / chunks);
      try {
        member.runGroups(words[KERNEL], words[WIDTH], words[HEIGHT], from, to);
      } catch {
        Atomics.store(words, TRAPPED, 1);
      }
      if (Atomics.sub(words, UNFINISHED, 1) === 1) member.wake(UNFINISHED);
    },

    awaitChange(word, value): void {
      for (let spin = 0; spin < SPINS; spin++) if (Atomics.load(words, word) !== value) return;
      Atomics.add(words, SLEEPERS, 1);
      Atomics.wait(words, word, value);
      Atomics.sub(words, SLEEPERS, 1);
    },

    wake(word): void {
      if (Atomics.load(words, SLEEPERS) > 0) Atomics.notify(words, word);
    },
  };
  return member;
}
