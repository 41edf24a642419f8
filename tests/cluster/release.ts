import { Api } from '../support/api.js';
import { CHART, IMAGES, kubectl, listObjects, runProgram } from '../support/cluster.js';
import { uniqueName } from '../support/stack.js';
import { until } from '../support/until.js';

/** An install of the chart in a namespace of its own. This machine must be able to reach the cluster's nodes. */
export class Release {
  readonly namespace = uniqueName('release');
  readonly sandboxNamespace = `${this.namespace}-skillyard-sandboxes`;

  helm(args: string[], values: object = {}) {
    return runProgram('helm', [...args, '-n', this.namespace], JSON.stringify(values));
  }

  /** Installs or upgrades, and waits until every pod is ready. */
  async deploy(values: object = {}) {
    const images = ['--set', `image=${IMAGES.product},sandbox.image=${IMAGES.sandbox}`];
    const upgrade = [
      'upgrade',
      '--install',
      'skillyard',
      CHART,
      '--create-namespace',
      '--wait',
      '--timeout',
      '8m',
    ];
    await this.helm([...upgrade, ...images, '-f', '-'], values);
  }

  async keys(): Promise<Record<string, string>> {
    const { data } = JSON.parse(
      await kubectl('get', 'secret', 'skillyard-keys', '-n', this.namespace, '-o', 'json'),
    );
    return Object.fromEntries(Object.entries<string>(data).map(([name, value]) => [name, atob(value)]));
  }

  /** The first tenant's admin, through a port of `node`. */
  async api(node?: string) {
    const nodes = await listObjects('default', 'nodes');
    const { status } = nodes.find(({ metadata }) => metadata.name === node) ?? nodes[0];
    const { address } = status.addresses.find(({ type }: any) => type === 'InternalIP');
    const expose = ['expose', 'service/skillyard-gateway', '--type', 'NodePort', '--target-port', 'http'];
    const service = await kubectl(...expose, '--name', uniqueName(), '-n', this.namespace, '-o', 'json');
    const url = `http://${address}:${JSON.parse(service).spec.ports[0].nodePort}`;
    const api = new Api(url, (await this.keys()).adminKey);
    await until(() => api.get('/readyz'));
    return api;
  }

  list(kind: string, component: string) {
    return listObjects(this.namespace, kind, `app.kubernetes.io/component=${component}`);
  }

  remove() {
    return kubectl(
      'delete',
      'namespace',
      this.namespace,
      this.sandboxNamespace,
      '--wait=false',
      '--ignore-not-found',
    );
  }
}
