// Keeps a Node program's servers on loopback. The reference server and the conformance suite would
// listen on every interface, and have no setting for it.
//
// This is the step of `listen` that opens the socket. Giving `listen` a host instead would make it
// asynchronous, and the suite reads the port at once.
const { Server } = require('net');
const open = Server.prototype._listen2;
if (typeof open !== 'function') throw new Error('this Node cannot be kept on loopback');
Server.prototype._listen2 = function (address, port, family, ...rest) {
  const isTcp = family !== -1;
  return isTcp ? open.call(this, '127.0.0.1', port, 4, ...rest) : open.call(this, address, port, family, ...rest);
};
