//! The parts of redis-shorten that need no server.
