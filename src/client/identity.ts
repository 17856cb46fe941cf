import { name, version } from '../../package.json';
import type { Header } from '../records/records.ts';

export const CLIENT_INFO = { name, version };
export const USER_AGENT: Header = ['User-Agent', `${name}/${version}`];
