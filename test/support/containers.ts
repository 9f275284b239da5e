// Runs the containers that deploy/ describes as plain processes, since tests have no container engine.
// Each gets a loopback address of its own and folders in place of its mounts. All else is as the files say.
import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { onTestEnd, scratchDirectory } from './cleanup';
import { childrenOf, isRunning, startPawl, type Running } from './process';
import { run } from './run';

export const DEPLOY = join(__dirname, '../../deploy');

/** By name, the text of each file in a folder. */
export type Files = Readonly<Record<string, string>>;

export interface Container {
  /** Stands in for 0.0.0.0. */
  readonly address: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** By the path in the container, the folder that stands in for it. */
  readonly mounts: Readonly<Record<string, string>>;
}

export interface Pod extends Container {
  readonly name: string;
  /** The URL of each. */
  readonly probes: readonly string[];
}

/** The words of a Dockerfile's instruction in JSON form. */
export function instruction(start: string): string[] {
  const lines = readFileSync(join(DEPLOY, 'Dockerfile'), 'utf8').replace(/\\\n/g, '').split('\n');
  const line = lines.find((each) => each.startsWith(start)) ?? '';
  return JSON.parse(line.slice(line.indexOf('['))) as string[];
}

export function spareAddress(): string {
  return `127.${randomInt(1, 255)}.${randomInt(1, 255)}.${randomInt(1, 255)}`;
}

function argsHere({ args, address, mounts }: Container): string[] {
  const pathHere = (path: string): string => {
    const [at, folder] = Object.entries(mounts).find(([at]) => path.startsWith(`${at}/`)) ?? missing(path);
    return folder + path.slice(at.length);
  };
  return args.map((arg) => arg.replace(/(?<=^|=)\/.*/, pathHere).replace('0.0.0.0', address));
}

/** Starts Pawl under the image's entry point, so signals go to that. */
export function startImage(container: Container): Running {
  const wrapper = instruction('ENTRYPOINT');
  expect(wrapper.pop()).toBe('pawl');
  const running = startPawl(argsHere(container), { wrapper, env: container.env });
  // SIGKILL is the one signal that the entry point cannot pass on.
  const { pid = 0 } = running.child;
  onTestEnd(() => isRunning(pid) && childrenOf(pid).map((child) => process.kill(child, 'SIGKILL')));
  return running;
}

export function startEtcdImage(container: Container): void {
  const child = spawn('etcd', argsHere(container), { stdio: 'ignore' });
  onTestEnd(() => child.kill('SIGKILL') && once(child, 'exit'));
}

/** Fills or updates a folder as Kubernetes does: each file is a link through `..data`, which moves in one step. */
export function project(folder: string, files: Files): void {
  const version = mkdtempSync(join(folder, '..version-'));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(version, name), text, { mode: 0o440 });
  symlinkSync(version, join(folder, '..next'));
  renameSync(join(folder, '..next'), join(folder, '..data'));
  for (const name of Object.keys(files)) {
    rmSync(join(folder, name), { force: true });
    symlinkSync(join('..data', name), join(folder, name));
  }
}

interface Named {
  readonly name: string;
}

/** The few fields of Kubernetes objects that are read here. */
interface Manifest {
  readonly kind: string;
  readonly metadata: Named & { readonly namespace: string };
  readonly data: Files;
  readonly spec: {
    readonly clusterIP?: string;
    readonly serviceName: string;
    readonly replicas: number;
    readonly template: { readonly spec: PodSpec };
  };
}

type Probes = Partial<Record<(typeof PROBES)[number], { httpGet: { path: string; port: string } }>>;

interface PodSpec {
  readonly volumes?: (Named & { projected?: { sources: { configMap?: Named; secret?: Named }[] } })[];
  readonly containers: [
    Probes & {
      args: string[];
      env?: (Named & { value?: string; valueFrom?: { fieldRef: { fieldPath: string } } })[];
      ports: (Named & { containerPort: number })[];
      volumeMounts: (Named & { mountPath: string })[];
    },
  ];
}

const PROBES = ['startupProbe', 'livenessProbe', 'readinessProbe'] as const;

/** The pods of a folder under deploy/kubernetes, with their volumes filled from its ConfigMaps and from `secrets`. */
export async function podsOf(folder: string, secrets: Readonly<Record<string, Files>>): Promise<Pod[]> {
  const built = await run(join(DEPLOY, 'kubernetes'), 'kustomize', 'build', folder);
  const manifests = parseAllDocuments(built).map((document) => document.toJS() as Manifest);
  const find = (kind: string, name?: string): Manifest | undefined =>
    manifests.find((each) => each.kind === kind && each.metadata.name === name);

  const hosts = new Map<string, string>();
  const pods = manifests
    .filter(({ kind }) => kind === 'StatefulSet')
    .flatMap(({ metadata: { name: set, namespace }, spec: { serviceName, replicas, template } }) =>
      Array.from({ length: replicas }, (_, i) => {
        const [name, address] = [`${set}-${i}`, spareAddress()];
        // Only a headless Service gives its pods names.
        if (find('Service', serviceName)?.spec.clusterIP === 'None')
          for (const domain of ['', `.${namespace}.svc`])
            hosts.set(`${name}.${serviceName}${domain}`, address);
        return { name, namespace, address, spec: template.spec };
      }),
    );
  const resolveHosts = (text: string): string =>
    text.replace(/(?<=http:\/\/)[a-z][\w.-]*/g, (host) => hosts.get(host) ?? missing(`the host ${host}`));

  return pods.map(({ name, namespace, address, spec: { containers, volumes = [] } }) => {
    const [container] = containers;
    const fields: Files = { 'metadata.name': name, 'metadata.namespace': namespace };
    const env: Record<string, string> = {};
    const expand = (text: string): string =>
      resolveHosts(text.replace(/\$\((\w+)\)/g, (_, key: string) => env[key] ?? missing(`$(${key})`)));
    for (const { name, value = '', valueFrom } of container.env ?? [])
      env[name] = valueFrom ? (fields[valueFrom.fieldRef.fieldPath] ?? missing(name)) : expand(value);

    const mounts = container.volumeMounts.map(({ name, mountPath }): [string, string] => {
      const folder = scratchDirectory();
      const files = (volumes.find((volume) => volume.name === name)?.projected?.sources ?? [])
        .map(({ configMap, secret }) =>
          secret ? secrets[secret.name] : find('ConfigMap', configMap?.name)?.data,
        )
        .flatMap((source) => Object.entries(source ?? missing(`a source of the volume ${name}`)))
        .map(([file, text]): [string, string] => [file, resolveHosts(text)]);
      if (files.length > 0) project(folder, Object.fromEntries(files));
      return [mountPath, folder];
    });
    const probes = PROBES.flatMap((probe) => container[probe]?.httpGet ?? []).map(
      ({ path, port }) =>
        `http://${address}:${container.ports.find(({ name }) => name === port)?.containerPort}${path}`,
    );
    return {
      name,
      address,
      args: container.args.map(expand),
      env,
      mounts: Object.fromEntries(mounts),
      probes,
    };
  });
}

function missing(what: string): never {
  throw new Error(`Nothing in deploy/ provides ${what}`);
}
