// Preloaded into servers that have no option for their address, to hold them to loopback.
const { Server } = require('node:net');

// Passing a host to listen() would make it asynchronous, and some callers read the port at once.
const bind = Server.prototype._listen2;
Server.prototype._listen2 = function (address, port, family, ...rest) {
  return address === null
    ? bind.call(this, '127.0.0.1', port, 4, ...rest)
    : bind.call(this, address, port, family, ...rest);
};
