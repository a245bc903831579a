//! A URL shortener that lives inside Redis.
