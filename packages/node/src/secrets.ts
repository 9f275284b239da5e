import { createPrivateKey, createPublicKey, generateKeyPairSync, randomBytes, sign } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { DamageError, rootMessage, unlessMissing, writeFileDurably } from '@pawl/journal';
import { ConfigError, type Signer } from '@pawl/protocol';

export const KEY_FILE = 'key.pem';
export const ADMIN_TOKEN_FILE = 'admin.token';

const RESTORE_KEY = 'Put back the key that signed this journal, or name it as keyFile in the config';

/** The key that the config names, or else the data directory's, which is made only while nothing is signed. */
export async function loadSigner(
  directory: string,
  keyFile: string | null,
  journalIsEmpty: boolean,
): Promise<Signer> {
  if (keyFile !== null) {
    try {
      return signerFromPem(await readFile(keyFile, 'utf8'));
    } catch (error) {
      throw new ConfigError(
        `keyFile ${keyFile} must be an Ed25519 private key in PKCS#8 PEM: ${rootMessage(error)}`,
      );
    }
  }
  const path = join(directory, KEY_FILE);
  let pem = await unlessMissing(readFile(path, 'utf8'));
  if (pem === null) {
    if (!journalIsEmpty) throw new DamageError(`${path} is missing`, RESTORE_KEY);
    pem = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
    await writeFileDurably(path, pem);
  }
  try {
    return signerFromPem(pem);
  } catch {
    throw new DamageError(`${path} does not hold an Ed25519 private key`, RESTORE_KEY);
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
