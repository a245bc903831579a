//! No failure between the gateway and Redis spends a visit in vain, or counts one twice.

use shorten_testkit::{Client, Cluster, Server, wait_until};

use crate::gateway::{E, visits};
use crate::relay::{Fault, Relay};
use crate::support::{BROWSER, Gateway};

fn on_each_kind(flags: &[&str], test: impl Fn(&mut Client, &Relay, &Gateway)) {
    for server in [&Server::start(), &Cluster::start(1).nodes[0]] {
        let (mut client, relay) = (server.client(), Relay::before(server));
        client.run(format!("SHORTEN.ALIAS docs {E}"));
        let gateway = Gateway::start(&relay.url(), flags);
        wait_until("it has connected", || gateway.get("/healthz").status == 200);
        test(&mut client, &relay, &gateway);
    }
}

#[test]
fn after_a_broken_connection_a_one_time_link_opens_and_is_spent_once() {
    for (method, flag, status) in [("POST", "--confirm", 303), ("GET", "--confirm=no", 302)] {
        on_each_kind(&[flag], |client, relay, gateway| {
            for fault in [Fault::LoseRequest, Fault::LoseReply] {
                client.run(format!("SHORTEN.ALIAS {fault:?} {E} MAXVISITS 1"));
                relay.on_next("SHORTEN.REDIRECT", fault);
                let open = || gateway.send(method, &format!("/{fault:?}"), &[BROWSER]);
                assert_eq!([open().status, open().status], [status, 410], "{fault:?}");
                assert_eq!(visits(client, &format!("{fault:?}")), 1);
            }
            assert_eq!(gateway.metric("redis_errors_total"), 2);
        });
    }
}

#[test]
fn a_visit_that_may_have_been_counted_is_not_sent_again() {
    on_each_kind(&[], |client, relay, gateway| {
        for (method, status, total) in [("GET", 302, 1), ("POST", 303, 2)] {
            relay.on_next("SHORTEN.REDIRECT", Fault::LoseReply);
            assert_eq!(gateway.send(method, "/docs", &[BROWSER]).status, status);
            assert_eq!(visits(client, "docs"), total);
        }
    });
}

#[test]
fn a_connection_that_redis_closed_while_idle_costs_no_count() {
    on_each_kind(&[], |client, relay, gateway| {
        assert!(client.number("CLIENT KILL TYPE normal") >= 1);
        wait_until("the gateway has hung up too", || relay.open_connections() == 0);
        assert_eq!(gateway.location("/docs"), E);
        assert_eq!(visits(client, "docs"), 1);
    });
}

#[test]
fn after_a_late_reply_the_503_page_opens_the_link() {
    for (method, flag) in [("POST", "--confirm"), ("GET", "--confirm=no")] {
        on_each_kind(&[flag, "--redis-timeout", "1"], |client, relay, gateway| {
            client.run(format!("SHORTEN.ALIAS once {E} MAXVISITS 1"));
            relay.on_next("SHORTEN.REDIRECT", Fault::HoldReply);
            let page = gateway.send(method, "/once", &[BROWSER, "Accept: text/html"]);
            page.is_refusal(503);
            relay.wait_until_holding();
            relay.release();
            assert_eq!(visits(client, "once"), 1);

            wait_until("it opens", || gateway.submit("/once", &page.token()).status == 303);
            gateway.submit("/once", "another").is_refusal(410);
            assert_eq!(visits(client, "once"), 1);
        });
    }
}
