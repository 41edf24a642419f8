import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import type { QueueContents, QueueKey, UnfinishedCall } from '#features/maintenance';
import { idSchema } from '#shared/contracts';

type Queue = ConstructorParameters<typeof BullMQAdapter>[0];
type Job = Awaited<ReturnType<BullMQAdapter['getJobs']>>[number];
type JobState = ReturnType<BullMQAdapter['getJobStatuses']>[number];
type Counts = Awaited<ReturnType<BullMQAdapter['getJobCounts']>>;

const DESCRIPTION =
  'Queued calls are shown as waiting, and running calls as active. Held calls are in no queue.';

/** Only the parts of a job that a read-only board uses. */
function toJob({ id, tenantId, status, attempt, queuedAt, startedAt }: UnfinishedCall): Job {
  const isRunning = status === 'running';
  const fields = {
    id,
    name: 'call',
    data: { tenantId, callId: id },
    opts: {},
    progress: 0,
    attemptsMade: attempt,
    timestamp: queuedAt.getTime(),
    processedOn: isRunning ? startedAt?.getTime() : undefined,
  };
  const getState = (): Promise<JobState> => Promise.resolve(isRunning ? 'active' : 'waiting');
  return { ...fields, toJSON: () => fields, getState } as unknown as Job;
}

/** Shows a queue's calls in place of its jobs, so that the board gives the same backlog as `/v1/stats/queues`. */
export class CallAdapter extends BullMQAdapter {
  constructor(
    queue: Queue,
    private readonly key: QueueKey,
    private readonly contents: QueueContents,
  ) {
    super(queue, { readOnlyMode: true, description: DESCRIPTION });
  }

  override getStatuses(): ReturnType<BullMQAdapter['getStatuses']> {
    return ['latest', ...this.getJobStatuses()];
  }

  override getJobStatuses(): JobState[] {
    return ['active', 'waiting'];
  }

  override async getJobCounts(): Promise<Counts> {
    const { running = 0, queued = 0 } = await this.contents.count(this.key);
    return { active: running, waiting: queued };
  }

  override async getJobs(states: JobState[], start = 0, end = start): Promise<Job[]> {
    const statuses = [
      ...(states.includes('active') ? (['running'] as const) : []),
      ...(states.includes('waiting') ? (['queued'] as const) : []),
    ];
    return (await this.contents.list(this.key, { statuses, skip: start, take: end - start + 1 })).map(toJob);
  }

  override async getJob(id: string): Promise<Job | undefined> {
    if (!idSchema.safeParse(id).success) return undefined;
    const [call] = await this.contents.list(this.key, {
      statuses: ['running', 'queued'],
      id,
      skip: 0,
      take: 1,
    });
    return call && toJob(call);
  }
}
