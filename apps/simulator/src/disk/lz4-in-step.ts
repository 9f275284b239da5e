// The bundle puts this in place of `lz4-napi`, whose thread pool would finish in an order that no seed decides.
import { compressSync, uncompressSync } from 'lz4-napi';

export const compress = async (plain: Buffer): Promise<Buffer> => compressSync(plain);
export const uncompress = async (packed: Buffer): Promise<Buffer> => uncompressSync(packed);
