import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { V1Container, V1Pod, V1PodSpec, V1Volume, V1VolumeMount } from '@kubernetes/client-node';
import { shippedPath, type Config } from '#platform/config';
import { MIB } from '#shared/contracts';
import { ORIGINAL_WORKSPACE, SANDBOX_FILES_DIR, WORKSPACE } from '../../paths.js';
import { SANDBOX_UID, type LaunchSpec } from '../driver.js';
import type { Labels } from '../labels.js';
import { WORKSPACE_LABEL, type WorkspaceLocation } from './volume-claims.js';

export const SANDBOX_CONTAINER = 'sandbox';
/** Runs the attach program and the meter, in a process namespace that the sandbox's code cannot see. */
export const HELPER_CONTAINER = 'helper';
/** Where a container that runs no tenant's code mounts a whole claim. */
export const CLAIM_ROOT = '/claim';

/** `attach.py` sends the signal when the sandbox ends, so that a lost worker's pod ends by itself. */
const IDLE_COMMAND = ['sh', '-c', 'trap "exit 0" TERM; sleep infinity & wait'];
const FIRST_UID = 1_000_000;
const UID_COUNT = 1_000_000_000;
/** Requests are what an idle sandbox uses. At its limits, a few warm pods would fill a node. */
const SANDBOX_REQUESTS = { cpu: 0.01, memoryBytes: 64 * MIB };
const HELPER_RESOURCES = {
  requests: { cpu: '5m', memory: '16Mi' },
  limits: { cpu: '1', memory: '256Mi' },
};

/** The client declares its models as classes, but takes plain objects. */
type Fields<Model> = { [Name in keyof Model]: Model[Name] };

/** What every kind of Skillyard's pods is built from. */
export interface PodBasics {
  name: string;
  labels: Labels;
  image: string;
  config: Config;
}

export const readPodProgram = (name: string): string =>
  readFileSync(shippedPath('infra/sandbox/pod', name), 'utf8');

/**
 * A pod cannot ask for a process limit, and the kernel's own limit counts a user's processes on the whole node.
 * So each workspace, and each sandbox without one, runs as a user of its own.
 */
function deriveUid(name: string): number {
  return FIRST_UID + (hash('sha256', name, 'buffer').readUInt32BE() % UID_COUNT);
}

function buildContainer(image: string, uid: number, fields: Fields<V1Container>): V1Container {
  return {
    image,
    imagePullPolicy: 'IfNotPresent',
    workingDir: '/',
    // This file is writable and is copied into the pod's status, so it goes where only root can look.
    terminationMessagePath: '/root/termination-log',
    resources: HELPER_RESOURCES,
    securityContext: {
      runAsUser: uid,
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'] },
    },
    ...fields,
  };
}

function buildPod({ name, labels, config }: PodBasics, spec: Fields<V1PodSpec>, annotations?: Labels): V1Pod {
  return {
    metadata: { name, labels, annotations },
    spec: {
      ...config.kubernetesPod,
      runtimeClassName: config.sandboxRuntime,
      hostname: 'sandbox',
      restartPolicy: 'Never',
      terminationGracePeriodSeconds: 0,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      dnsPolicy: 'None',
      dnsConfig: { nameservers: ['127.0.0.1'] },
      securityContext: {
        runAsNonRoot: true,
        runAsUser: SANDBOX_UID,
        runAsGroup: SANDBOX_UID,
        fsGroup: SANDBOX_UID,
        fsGroupChangePolicy: 'OnRootMismatch',
        seccompProfile: { type: 'RuntimeDefault' },
      },
      ...spec,
    },
  };
}

const claimVolume = (claimName: string): V1Volume => ({
  name: 'claim',
  persistentVolumeClaim: { claimName },
});
const WHOLE_CLAIM_MOUNT: V1VolumeMount = { name: 'claim', mountPath: CLAIM_ROOT };

/** A claim of one workspace attaches to one node at a time, so the workspace's pods stay together. */
function buildSameNodeAffinity({ label, isShared }: WorkspaceLocation): V1PodSpec['affinity'] {
  if (isShared) return undefined;
  const term = {
    topologyKey: 'kubernetes.io/hostname',
    labelSelector: { matchLabels: { [WORKSPACE_LABEL]: label } },
  };
  return { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
}

export function buildSandboxPod(basics: PodBasics, launch: LaunchSpec, workspace?: WorkspaceLocation): V1Pod {
  const { image } = basics;
  const { memoryBytes, cpus } = launch.limits;
  const uid = deriveUid(workspace?.folder ?? launch.id);
  const isMounted = launch.workspace === 'mounted';
  const scratchMounts = ['/tmp', '/dev/shm', SANDBOX_FILES_DIR, ...(isMounted ? [] : [WORKSPACE])].map(
    (mountPath, index) => ({ name: `scratch-${index}`, mountPath }),
  );
  const workspaceMounts = (workspace ? [workspace.folder] : []).map((subPath) => ({
    name: 'claim',
    subPath,
    mountPath: isMounted ? WORKSPACE : ORIGINAL_WORKSPACE,
    readOnly: !isMounted,
  }));
  const passwd = { path: 'passwd', fieldRef: { fieldPath: "metadata.annotations['skillyard.passwd']" } };
  const spec: V1PodSpec = {
    affinity: workspace && buildSameNodeAffinity(workspace),
    volumes: [
      ...scratchMounts.map(({ name }) => ({
        name,
        emptyDir: { medium: 'Memory', sizeLimit: String(memoryBytes) },
      })),
      { name: 'user', downwardAPI: { items: [passwd] } },
      ...(workspace ? [claimVolume(workspace.claim)] : []),
    ],
    // The kubelet would make a missing folder as root.
    initContainers: workspace && [
      buildContainer(image, uid, {
        name: 'folder',
        command: ['mkdir', '-p', `${CLAIM_ROOT}/${workspace.folder}`],
        volumeMounts: [WHOLE_CLAIM_MOUNT],
      }),
    ],
    containers: [
      buildContainer(image, uid, {
        name: SANDBOX_CONTAINER,
        command: [
          'python3',
          '-c',
          readPodProgram('entrypoint.py'),
          launch.bootSource,
          isMounted ? 'meter' : '',
        ],
        volumeMounts: [
          ...scratchMounts,
          ...workspaceMounts,
          { name: 'user', subPath: 'passwd', mountPath: '/etc/passwd' },
        ],
        resources: {
          requests: {
            cpu: String(Math.min(SANDBOX_REQUESTS.cpu, cpus)),
            memory: String(Math.min(SANDBOX_REQUESTS.memoryBytes, memoryBytes)),
          },
          limits: { cpu: String(cpus), memory: String(memoryBytes) },
        },
      }),
      buildContainer(image, uid, {
        name: HELPER_CONTAINER,
        command: IDLE_COMMAND,
        volumeMounts: workspaceMounts,
      }),
    ],
  };
  return buildPod(basics, spec, { 'skillyard.passwd': `sandbox:x:${uid}:${SANDBOX_UID}::/tmp:/bin/bash\n` });
}

/** A pod that waits for an exec, with a whole claim mounted. */
export function buildClaimPod(basics: PodBasics, claim: string): V1Pod {
  const fields = { name: HELPER_CONTAINER, command: IDLE_COMMAND, volumeMounts: [WHOLE_CLAIM_MOUNT] };
  return buildPod(basics, {
    volumes: [claimVolume(claim)],
    containers: [buildContainer(basics.image, SANDBOX_UID, fields)],
  });
}

/** A pod that removes folders of a claim, each as its owner, and then ends. */
export function buildRemovalPod(basics: PodBasics, claim: string, folders: string[]): V1Pod {
  // Code may have left folders that even their owner cannot write. Errors would name its files in the node's logs.
  const script = 'exec 2>/dev/null; chmod -R u+rwX "$0"; rm -rf "$0"';
  const containers = folders.map((folder, index) =>
    buildContainer(basics.image, deriveUid(folder), {
      name: `remove-${index}`,
      command: ['sh', '-c', script, `${CLAIM_ROOT}/${folder}`],
      volumeMounts: [WHOLE_CLAIM_MOUNT],
    }),
  );
  return buildPod(basics, { volumes: [claimVolume(claim)], containers });
}
