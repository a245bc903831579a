//! How many connections each listener may hold, so that none takes the descriptors of another,
//! or those that the connections to Redis need.

use anyhow::{Result, ensure};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// An unfinished request head can take 112 KiB, so this keeps the gateway under 150 MB.
const LINKS: usize = 1024;
const MONITORING: usize = 32;
const ADMIN: usize = 256;

/// For a thread's event loop and its connections to Redis, when descriptors are scarce.
const LEAST_KEPT_PER_THREAD: usize = 8;
const LEAST_KEPT: usize = 24;
const LEAST_SHARED: usize = 8;

pub struct ConnectionLimits {
    pub links: usize,
    pub monitoring: usize,
    pub admin: usize,
}

impl ConnectionLimits {
    /// `asked` is `--max-connections`.
    pub fn new(
        asked: Option<usize>,
        threads: usize,
        has_monitoring: bool,
        has_admin: bool,
    ) -> Result<Self> {
        let limit = raise_descriptor_limit();
        let kept = (limit / 4).max(LEAST_KEPT + LEAST_KEPT_PER_THREAD * threads);
        let shared = limit.saturating_sub(kept);
        ensure!(
            shared >= LEAST_SHARED,
            "a limit of {limit} open files leaves no room for connections: raise it (ulimit -n)"
        );
        let monitoring = if has_monitoring { MONITORING.min(shared / 8) } else { 0 };
        let admin = if has_admin { ADMIN.min(shared / 3) } else { 0 };
        let wanted = asked.unwrap_or(LINKS);
        let links = wanted.min(shared - monitoring - admin);
        if links < wanted {
            tracing::warn!(
                "Holding at most {links} connections, not {wanted}: \
                 the limit of open files (ulimit -n) is {limit}"
            );
        }
        Ok(Self { links, monitoring, admin })
    }
}

/// The soft limit is usually 1,024 only for the sake of programs that use `select`.
fn raise_descriptor_limit() -> usize {
    let Rlimit { maximum, .. } = getrlimit(Resource::Nofile);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
    let limit = getrlimit(Resource::Nofile).current;
    limit.and_then(|limit| usize::try_from(limit).ok()).unwrap_or(usize::MAX)
}
