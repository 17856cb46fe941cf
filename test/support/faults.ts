/** The command-line flags under which a fault shows, with a timeout fit for loopback. */
export const flagsFor = ({ options = {}, headers = [] }) => [
  ...['--timeout', '1500ms'],
  ...Object.entries(options).flatMap(([name, value]) => (value === true ? [`--${name}`] : [`--${name}`, value])),
  ...headers.flatMap(([name, value]) => ['-H', `${name}: ${value}`]),
];
