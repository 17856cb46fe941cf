import { name, version } from '../../package.json';
import type { Header } from '../records/records.ts';

export const CLIENT_INFO = { name, version };
/** Real clients ask for these, and curl does not. */
export const USUAL_ENCODINGS = 'gzip, deflate';
export const USER_AGENT: Header = ['User-Agent', `${name}/${version}`];
