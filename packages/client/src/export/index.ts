export { exportVerifier, verifyExport } from './verify';
export { writeExport, type ExportOptions, type WriteText } from './write';
