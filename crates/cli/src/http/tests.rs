//! With a handler that waits for a request's body, which the gateway never does.

use std::io::{Read, Write};
use std::net::{IpAddr, TcpStream};
use std::time::Duration;

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::{Request, Response};
use shorten_testkit::wait_until;

use super::{HttpHandler, Listener, ListenerKind, Worker};

const CLIENT_TIMEOUT: Duration = Duration::from_secs(1);

struct SlowEcho;

impl HttpHandler for SlowEcho {
    type Body = String;

    async fn answer(
        &self,
        request: Request<Incoming>,
        _: IpAddr,
        _: ListenerKind,
    ) -> Response<String> {
        let body = request.into_body().collect().await.unwrap_or_default().to_bytes();
        tokio::time::sleep(2 * CLIENT_TIMEOUT).await;
        Response::new(String::from_utf8_lossy(&body).into())
    }
}

async fn with_client(client: impl FnOnce(TcpStream) + Send + 'static) {
    let listener = Listener::bind("127.0.0.1:0", ListenerKind::Admin, 1).await.unwrap();
    let stream = TcpStream::connect(listener.address).unwrap();
    let worker = Worker::spawn("echo", || SlowEcho).unwrap();
    tokio::select! {
        _ = listener.run(CLIENT_TIMEOUT, |accepted| worker.take(accepted)) => {}
        outcome = tokio::task::spawn_blocking(|| client(stream)) => outcome.unwrap(),
    }
}

#[tokio::test]
async fn a_trickle_of_head_or_body_does_not_keep_a_connection() {
    for rest in ["Cookie: ", "Content-Length: 1000000\r\n\r\n"] {
        with_client(move |mut stream| {
            write!(stream, "POST / HTTP/1.1\r\n{rest}").unwrap();
            wait_until("the client is dropped", || stream.write(b"a").is_err());
        })
        .await;
    }
}

#[tokio::test]
async fn the_time_after_a_body_has_arrived_is_not_the_clients() {
    with_client(|mut stream| {
        let head = "Connection: close\r\nExpect: 100-continue\r\nContent-Length: 4\r\n\r\n";
        write!(stream, "POST / HTTP/1.1\r\n{head}").unwrap();
        stream.read_exact(&mut [0; "HTTP/1.1 100".len()]).unwrap();
        stream.write_all(b"body").unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        assert!(answer.ends_with("\r\n\r\nbody"), "{answer}");
    })
    .await;
}
