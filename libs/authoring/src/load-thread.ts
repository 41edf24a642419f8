import { parentPort, workerData } from 'node:worker_threads';
import { Problem, type Bundle } from '#contracts';
import { loadSkill } from '#formats';
import type { LoadReply } from './load-aside.js';

function load(): LoadReply {
  try {
    return { loaded: loadSkill(workerData as Bundle) };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return { code: error.code, message: error.message, extra: error.extra };
  }
}

parentPort?.postMessage(load());
