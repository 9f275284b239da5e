import { createPrivateKey, createPublicKey, generateKeyPairSync, randomBytes, sign } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { DamageError, rootMessage, unlessMissing, writeFileDurably } from '@pawl/journal';
import { ConfigError, type Signer } from '@pawl/protocol';

export const KEY_FILE = 'key.pem';
export const WITNESS_KEY_FILE = 'witness.pem';
export const ADMIN_TOKEN_FILE = 'admin.token';

/** Where a key lies in the data directory, and the setting that names another file. */
interface KeyPlace {
  readonly file: string;
  readonly setting: string;
}

/** The key that the config names, or else the data directory's, which is made only while no chain is signed. */
export function loadSigner(directory: string, keyFile: string | null, isUnused: boolean): Promise<Signer> {
  return loadKey({ file: join(directory, KEY_FILE), setting: 'keyFile' }, keyFile, isUnused);
}

/** As `loadSigner`, for the witness's key, which is made only while nothing is cosigned. */
export function loadWitnessSigner(
  directory: string,
  keyFile: string | null,
  isUnused: boolean,
): Promise<Signer> {
  return loadKey({ file: join(directory, WITNESS_KEY_FILE), setting: 'witness.keyFile' }, keyFile, isUnused);
}

async function loadKey({ file, setting }: KeyPlace, named: string | null, mayMake: boolean): Promise<Signer> {
  if (named !== null) {
    try {
      return signerFromPem(await readFile(named, 'utf8'));
    } catch (error) {
      throw new ConfigError(
        `${setting} ${named} must be an Ed25519 private key in PKCS#8 PEM: ${rootMessage(error)}`,
      );
    }
  }
  const remedy = `Put back the key that signed this journal, or name it as ${setting} in the config`;
  let pem = await unlessMissing(readFile(file, 'utf8'));
  if (pem === null) {
    if (!mayMake) throw new DamageError(`${file} is missing`, remedy);
    pem = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
    await writeFileDurably(file, pem);
  }
  try {
    return signerFromPem(pem);
  } catch {
    throw new DamageError(`${file} does not hold an Ed25519 private key`, remedy);
  }
}

function signerFromPem(pem: string): Signer {
  const key = createPrivateKey(pem);
  if (key.asymmetricKeyType !== 'ed25519') throw new Error(`its type is ${key.asymmetricKeyType}`);
  const publicKey = Buffer.from(createPublicKey(key).export({ format: 'jwk' }).x ?? '', 'base64url');
  return { publicKey, sign: (message) => sign(null, message, key) };
}

export async function loadAdminToken(directory: string): Promise<string> {
  const fromEnvironment = process.env.PAWL_ADMIN_TOKEN?.trim();
  if (fromEnvironment) return fromEnvironment;
  const path = join(directory, ADMIN_TOKEN_FILE);
  const stored = (await unlessMissing(readFile(path, 'utf8')))?.trim();
  if (stored === undefined) {
    const token = randomBytes(32).toString('base64url');
    await writeFileDurably(path, `${token}\n`);
    return token;
  }
  if (!/^[!-~]{16,}$/.test(stored)) {
    throw new DamageError(
      `${path} does not hold a token of 16 characters or more`,
      'Remove it, and a new one is made',
    );
  }
  return stored;
}
