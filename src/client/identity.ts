import { name, version } from '../../package.json';

export const CLIENT_INFO = { name, version };
