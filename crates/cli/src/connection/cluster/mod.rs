//! Sends each command to the node of its slot.
//!
//! The `redis` crate's cluster client holds every request while it refreshes its map or reconnects,
//! so one silent node delays the links of all. Here each node has its own connection, and the map
//! is refreshed in the background.

mod slots;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{select_ok, try_join_all};
use redis::aio::{ConnectionLike, MultiplexedConnection};
use redis::{Cmd, Value, cmd};
use tokio::task::spawn_local;
use tokio::time::{Instant, sleep, timeout_at};

pub(super) use slots::SlotMap;

use super::address::Address;
use super::connector::Connector;
use super::failure::{QueryResult, RedisFailure, decode, exchange};
use super::hello::Hello;
use super::reconnecting::Reconnecting;
use super::retry_policy::{Delivery, RetryPolicy};

const REFRESH_PAUSE: Duration = Duration::from_millis(200);
/// The other nodes are asked for the map only if the one in `--redis` has not answered by then.
const HEAD_START: Duration = Duration::from_millis(200);

const TRANSIENT_ERRORS: &[&str] = &["TRYAGAIN", "CLUSTERDOWN", "MASTERDOWN", "LOADING"];

type Node = Reconnecting<MultiplexedConnection>;

pub struct ClusterClient {
    connector: Connector,
    retry_policy: RetryPolicy,
    map: RefCell<SlotMap>,
    nodes: RefCell<HashMap<Address, Rc<Node>>>,
    is_refreshing: Cell<bool>,
    reads: Cell<usize>,
}

impl ClusterClient {
    pub(super) fn new(connector: Connector, retry_policy: RetryPolicy, map: SlotMap) -> Rc<Self> {
        let map = map.into();
        let nodes = RefCell::default();
        Rc::new(Self {
            connector,
            retry_policy,
            map,
            nodes,
            is_refreshing: false.into(),
            reads: 0.into(),
        })
    }

    /// Commands that find their connection made keep their order. A node that is down is no
    /// failure yet, because a replica may take over.
    pub(super) async fn connect_to_primaries(&self) -> QueryResult<()> {
        let connect = async |address| match self.connection(&self.node(&address), &address).await {
            Err(failure) if failure.is_bad_certificate() => Err(failure),
            Ok(_) | Err(RedisFailure::Broken(_)) => Ok(()),
            Err(failure) => Err(failure),
        };
        try_join_all(self.primaries().into_iter().map(connect)).await.map(drop)
    }

    /// Fails if no node lets the user in. Later commands connect anew too.
    pub async fn sign_in_again(&self) -> QueryResult<()> {
        self.nodes.take();
        self.refresh(None).await
    }

    pub fn primaries(&self) -> BTreeSet<Address> {
        self.map.borrow().primaries()
    }

    pub fn primary_of(&self, slot: u16) -> Option<Address> {
        self.map.borrow().range_of(slot).map(|range| range.primary.clone())
    }

    pub(super) async fn query(
        self: &Rc<Self>,
        slot: u16,
        command: &Cmd,
        delivery: Delivery,
    ) -> QueryResult<Value> {
        let deadline = Instant::now() + self.retry_policy.timeout;
        let mut retries = self.retry_policy.retries;
        let mut resends =
            if delivery == Delivery::AtMostOnce { 0 } else { self.retry_policy.resends };
        let mut redirect = self.replica_of(slot).map(|replica| (replica, false));
        loop {
            let owner = || self.primary_of(slot).map(|primary| (primary, false));
            let Some((address, is_asking)) = redirect.take().or_else(owner) else {
                self.refresh_soon(None);
                return Err(RedisFailure::NoNode);
            };
            let failure = match self
                .send(
                    &address,
                    command,
                    is_asking,
                    deadline.min(Instant::now() + self.retry_policy.longest_attempt),
                )
                .await
            {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            redirect = redirection(&failure, &address);
            let is_broken = matches!(failure, RedisFailure::Broken(_));
            if failure.is_one_of(&["CLUSTERDOWN"]) {
                self.refresh_soon(Some(address));
            } else if is_broken || failure.is_one_of(&["MOVED", "READONLY"]) {
                self.refresh_soon(None);
            }
            let may_pass = redirect.is_some()
                || matches!(failure, RedisFailure::Unsent)
                || failure.is_one_of(TRANSIENT_ERRORS);
            let left = if is_broken { &mut resends } else { &mut retries };
            if !(is_broken || may_pass)
                || *left == 0
                || Instant::now() + self.retry_policy.pause >= deadline
            {
                return Err(failure);
            }
            *left -= 1;
            if redirect.is_none() {
                sleep(self.retry_policy.pause).await;
            }
        }
    }

    /// For a command without a key, which only this node can answer.
    pub(super) async fn query_on(&self, address: &Address, command: &Cmd) -> QueryResult<Value> {
        self.send(address, command, false, Instant::now() + self.retry_policy.timeout).await
    }

    /// Takes the map of the first node that answers. The address in `--redis` is always among
    /// them and is resolved anew, because all nodes may have moved behind it.
    ///
    /// A node that is `cut_off` from the others has an old map. Then the others are asked first.
    pub(super) async fn refresh(&self, cut_off: Option<Address>) -> QueryResult<()> {
        let ask = async |(address, delay): (Address, Duration)| {
            sleep(delay).await;
            SlotMap::ask(&mut self.connector.open(&address, self.retry_policy).await?, &address)
                .await
        };
        let (entry_delay, delay) = match cut_off {
            Some(_) => (HEAD_START, Duration::ZERO),
            None => (Duration::ZERO, HEAD_START),
        };
        let entry = (self.connector.entry(self.retry_policy).await?, entry_delay);
        let mut known: BTreeSet<Address> = self.map.borrow().nodes().cloned().collect();
        known.retain(|address| Some(address) != cut_off.as_ref());
        let others = known.into_iter().map(|address| (address, delay));
        let (map, _) =
            select_ok([entry].into_iter().chain(others).map(|node| ask(node).boxed_local()))
                .await?;
        self.nodes.borrow_mut().retain(|address, _| map.nodes().any(|known| known == address));
        self.map.replace(map);
        Ok(())
    }

    fn refresh_soon(self: &Rc<Self>, cut_off: Option<Address>) {
        if self.is_refreshing.replace(true) {
            return;
        }
        let cluster = self.clone();
        spawn_local(async move {
            // If it fails, the next command that fails starts another.
            let _ = cluster.refresh(cut_off).await;
            sleep(REFRESH_PAUSE).await;
            cluster.is_refreshing.set(false);
        });
    }

    fn replica_of(&self, slot: u16) -> Option<Address> {
        let map = self.map.borrow();
        let replicas = &map.range_of(slot).filter(|_| self.connector.reads_from_replicas)?.replicas;
        let turn = self.reads.replace(self.reads.get().wrapping_add(1));
        replicas.get(turn.checked_rem(replicas.len())?).cloned()
    }

    async fn send(
        &self,
        address: &Address,
        command: &Cmd,
        is_asking: bool,
        deadline: Instant,
    ) -> QueryResult<Value> {
        let node = self.node(address);
        let connection = timeout_at(deadline, self.connection(&node, address)).await;
        let connection = connection.map_err(|_| RedisFailure::timed_out())??;
        let request = async {
            let mut connection = MultiplexedConnection::clone(&connection);
            if !is_asking {
                return connection.send_packed_command(command).await;
            }
            let mut pair = redis::pipe();
            pair.cmd("ASKING").add_command(command.clone());
            connection.req_packed_commands(&pair, 0, 2).await.map(|mut both| both.swap_remove(1))
        };
        let reply = timeout_at(deadline, exchange(pin!(request))).await;
        let reply = reply.unwrap_or_else(|_| Err(RedisFailure::timed_out()));
        let reply = reply.and_then(|value| decode(Ok(value)));
        if matches!(reply, Err(RedisFailure::Broken(_) | RedisFailure::Unsent)) {
            node.invalidate(&connection);
        }
        reply
    }

    fn node(&self, address: &Address) -> Rc<Node> {
        let known = self.nodes.borrow().get(address).cloned();
        known.unwrap_or_else(|| self.nodes.borrow_mut().entry(address.clone()).or_default().clone())
    }

    async fn connection(
        &self,
        node: &Node,
        address: &Address,
    ) -> QueryResult<Rc<MultiplexedConnection>> {
        node.get(async || {
            let mut connection = self.connector.open(address, self.retry_policy).await?;
            self.connector.check_module(&Hello::ask(&mut connection).await?)?;
            if self.connector.reads_from_replicas {
                decode::<()>(connection.send_packed_command(&cmd("READONLY")).await)?;
            }
            Ok(connection)
        })
        .await
    }
}

/// Where `MOVED 3999 host:port` or `ASK …` points, and whether it is ASK.
fn redirection(failure: &RedisFailure, from: &Address) -> Option<(Address, bool)> {
    let RedisFailure::Refused { word, detail } = failure else { return None };
    let (host, port) =
        detail.split_once(' ').filter(|_| word == "MOVED" || word == "ASK")?.1.rsplit_once(':')?;
    Some((from.neighbour(host, port.parse().ok()?), word == "ASK"))
}
