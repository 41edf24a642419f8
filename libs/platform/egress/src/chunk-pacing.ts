import type { Dispatcher } from 'undici';
import { runChargedToTenant, yieldToOtherTenants } from '#platform/process';
import { KIB } from '#shared/contracts';

const SMALL_CHUNK_BYTES = KIB;
const FIRST_PAUSE_CHUNKS = 256;
/** Each resume lets the socket read 64 KiB more. Fewer chunks than that holds would let unparsed bytes pile up. */
const CHUNKS_PER_TURN = 16 * KIB;

/** Gives a function that pauses a reply until the tenant's turn. Neither that nor the reader undoes the other's pause. */
function sharePausing(tenantId: string, controller: Dispatcher.DispatchController): () => void {
  const [pause, resume] = [controller.pause.bind(controller), controller.resume.bind(controller)];
  let [isReaderFull, isWaiting] = [false, false];
  controller.pause = () => {
    isReaderFull = true;
    pause();
  };
  controller.resume = () => {
    isReaderFull = false;
    if (!isWaiting) resume();
  };
  return () => {
    isWaiting = true;
    pause();
    yieldToOtherTenants(tenantId)
      .then(() => {
        isWaiting = false;
        if (!isReaderFull) runChargedToTenant(tenantId, resume);
      })
      .catch((error: unknown) => controller.abort(error as Error));
  };
}

/** A chunk costs about the same whatever its size, so replies of many small ones are read in the tenant's turns. */
export function paceSmallChunks(tenantId: string): Dispatcher.DispatcherComposeInterceptor {
  return (dispatch) => (options, handler) => {
    let chunksLeft = FIRST_PAUSE_CHUNKS;
    let waitForTurn: () => void;
    return dispatch(options, {
      onRequestStart(controller, context) {
        waitForTurn = sharePausing(tenantId, controller);
        handler.onRequestStart?.(controller, context);
      },
      onResponseStart: handler.onResponseStart?.bind(handler),
      onResponseData(controller, chunk) {
        handler.onResponseData?.(controller, chunk);
        if (chunk.length >= SMALL_CHUNK_BYTES || --chunksLeft > 0) return;
        chunksLeft = CHUNKS_PER_TURN;
        waitForTurn();
      },
      onResponseEnd: handler.onResponseEnd?.bind(handler),
      onResponseError: handler.onResponseError?.bind(handler),
    });
  };
}
