import type * as Kubernetes from '@kubernetes/client-node';
import { z } from 'zod';
import { errorMessage } from '#shared/contracts';

const REQUEST_TIMEOUT_MS = 10_000;
const CREATE_ATTEMPTS = 8;
/** What the client takes when it finds no configuration. */
const FALLBACK_SERVER = 'http://localhost:8080';

/** All that a worker may do, in the sandbox namespace alone. The chart's Role grants the same. */
const WORKER_RIGHTS = {
  pods: ['create', 'get', 'list', 'delete'],
  'pods/exec': ['create', 'get'],
  persistentvolumeclaims: ['create', 'get', 'list', 'delete'],
  events: ['list'],
};

const statusSchema = z.object({ message: z.string(), reason: z.string().optional() });

/** A request that the API refused, or with no `status` did not answer. */
export class ClusterError extends Error {
  constructor(
    message: string,
    readonly status?: number,
    /** Tells `Conflict` from `AlreadyExists`, which are both 409. */
    readonly reason?: string,
  ) {
    super(message);
  }
}

/** For `catch`: lets these answers from the API pass. */
export function ignoreStatuses(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof ClusterError && statuses.includes(error.status ?? 0)) return undefined;
    throw error;
  };
}

export function toSelector(labels: Record<string, string>): string {
  return Object.entries(labels)
    .map((label) => label.join('='))
    .join(',');
}

/** The sandbox namespace of the cluster that `KUBECONFIG` names, or that this process runs in. */
export class Cluster {
  /** The API for pods, claims and events. Pass each of its requests to `send`. */
  readonly core: Kubernetes.CoreV1Api;
  private readonly configuration: Kubernetes.Configuration;
  private dispatcher: ReturnType<Kubernetes.RequestContext['getDispatcher']>;

  private constructor(
    private readonly client: typeof Kubernetes,
    readonly kubeConfig: Kubernetes.KubeConfig,
    /** The API server's URL. */
    readonly server: string,
    readonly namespace: string,
  ) {
    this.configuration = client.createConfiguration({
      baseServer: new client.ServerConfiguration(server, {}),
      authMethods: { default: kubeConfig },
      promiseMiddleware: [
        {
          pre: (request) => Promise.resolve(this.configureRequest(request)),
          post: async (response) => {
            if (response.httpStatusCode < 400) return response;
            throw toRefusal(response.httpStatusCode, await response.body.text());
          },
        },
      ],
    });
    this.core = new client.CoreV1Api(this.configuration);
  }

  static async open(namespace: string): Promise<Cluster> {
    // Loaded here, since it takes a second and much memory.
    const client = await import('@kubernetes/client-node');
    const kubeConfig = new client.KubeConfig();
    kubeConfig.loadFromDefault();
    const server = kubeConfig.getCurrentCluster()?.server;
    if (!server || server === FALLBACK_SERVER)
      throw new Error('No Kubernetes cluster is configured. Run the worker in one, or set KUBECONFIG.');
    return new Cluster(client, kubeConfig, server, namespace);
  }

  /** Every request goes through this, so that each failure is a `ClusterError`. */
  async send<Result>(request: Promise<Result>): Promise<Result> {
    try {
      return await request;
    } catch (error) {
      if (error instanceof ClusterError) throw error;
      this.dispatcher = undefined;
      throw new ClusterError(`The Kubernetes API does not answer (${errorMessage(error)}).`);
    }
  }

  /** Creations that count against one ResourceQuota at the same moment can conflict, even with room to spare. */
  async createWithRetry(request: () => Promise<unknown>): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      try {
        await this.send(request());
        return;
      } catch (error) {
        if ((error as ClusterError).reason !== 'Conflict' || attempt === CREATE_ATTEMPTS) throw error;
      }
    }
  }

  /** Describes the cluster in a few words. Throws if a right is missing. */
  async check(): Promise<string> {
    const { client, configuration, namespace } = this;
    const { gitVersion } = await this.send(new client.VersionApi(configuration).getCode());
    const authorization = new client.AuthorizationV1Api(configuration);
    const missingRights = [];
    for (const [path, verbs] of Object.entries(WORKER_RIGHTS)) {
      const [resource, subresource] = path.split('/');
      for (const verb of verbs) {
        const body = { spec: { resourceAttributes: { namespace, resource, subresource, verb } } };
        const { status } = await this.send(authorization.createSelfSubjectAccessReview({ body }));
        if (!status?.allowed) missingRights.push(`${verb} ${path}`);
      }
    }
    if (missingRights.length > 0)
      throw new Error(`The worker lacks rights in the namespace ${namespace}: ${missingRights.join(', ')}.`);
    return `Kubernetes ${gitVersion}, in the namespace ${namespace}`;
  }

  findPod(name: string): Promise<Kubernetes.V1Pod | undefined> {
    return this.send(this.core.readNamespacedPod({ namespace: this.namespace, name })).catch(
      ignoreStatuses(404),
    );
  }

  async listPods(labelSelector: string): Promise<Kubernetes.V1Pod[]> {
    return (await this.send(this.core.listNamespacedPod({ namespace: this.namespace, labelSelector }))).items;
  }

  /** The latest warning about a pod or a claim. The cause of a failed mount or provisioning is only there. */
  async findWarning(name: string): Promise<string | undefined> {
    const fieldSelector = toSelector({ 'involvedObject.name': name, type: 'Warning' });
    const { items } = await this.send(
      this.core.listNamespacedEvent({ namespace: this.namespace, fieldSelector }),
    );
    return items.at(-1)?.message;
  }

  async createPod(body: Kubernetes.V1Pod): Promise<void> {
    await this.createWithRetry(() => this.core.createNamespacedPod({ namespace: this.namespace, body }));
  }

  /** Does not wait for the node, which may be cut off. The node kills the pod when it hears of this. */
  async deletePod(name: string): Promise<void> {
    const request = { namespace: this.namespace, name, gracePeriodSeconds: 0 };
    await this.send(this.core.deleteNamespacedPod(request)).catch(ignoreStatuses(404));
  }

  private configureRequest(request: Kubernetes.RequestContext): Kubernetes.RequestContext {
    request.setSignal(AbortSignal.timeout(REQUEST_TIMEOUT_MS));
    // The client would make a new TLS connection for each request.
    this.dispatcher ??= request.getDispatcher();
    if (this.dispatcher) request.setDispatcher(this.dispatcher);
    return request;
  }
}

function toRefusal(status: number, body: string): ClusterError {
  try {
    const { message, reason } = statusSchema.parse(JSON.parse(body));
    return new ClusterError(`Kubernetes refused: ${message}`, status, reason);
  } catch {
    // A proxy in front of the API has answered.
    return new ClusterError(`Kubernetes refused: status ${status}`, status);
  }
}
