//! `stats`, `qr`, and the gateway's QR codes.

use std::io::{Cursor, Read};

use shorten_testkit::{Server, cmd};

use crate::api_client::Api;
use crate::deployment::Deployment;
use crate::support::{Gateway, ask, run};

#[test]
fn stats_draws_days_and_top_lists_without_obeying_their_text() {
    let server = Server::start();
    let mut client = server.client();
    client.run(cmd!(
        "SHORTEN.ALIAS",
        "docs",
        "https://example.com/",
        "TITLE",
        "\x1b[2J",
        "NS",
        "team"
    ));
    for (visitor, referrer) in [("a", "big.example"), ("a", "big.example"), ("b", "\x1b[31mred")] {
        client.run(cmd!(
            "SHORTEN.VISIT",
            "docs",
            "NS",
            "team",
            "VISITOR",
            visitor,
            "REFERRER",
            referrer
        ));
    }
    let args = ["stats", "https://s.example.com/docs", "--ns", "team", "--days", "7"];
    let drawn = run(&server.url(), &args).ends(0, &[]).out;
    assert!(drawn.contains("active: 3 visits, 2 visitors, 0 bot visits"), "{drawn}");
    assert_eq!(drawn.lines().filter(|line| line.starts_with("  20")).count(), 7);
    let bar = |name| drawn.lines().find(|line| line.contains(name)).unwrap().matches('█').count();
    assert_eq!((bar("big.example"), bar("[31mred")), (40, 20));
    assert!(!drawn.contains('\x1b'));
    run(&server.url(), &["stats", "docs"]).ends(1, &["no link \"docs\" in the default namespace"]);
}

/// What a scanner reads from a grid of `side` by `side` modules.
fn scan(side: usize, is_dark: impl Fn(usize, usize) -> bool) -> String {
    rqrr::Grid::new(rqrr::SimpleGrid::from_func(side, is_dark)).decode().unwrap().1
}

fn scan_text(drawing: &str) -> String {
    const MARGIN: usize = 4;
    let rows: Vec<Vec<char>> = drawing.lines().map(|line| line.chars().collect()).collect();
    scan(rows[0].len() - 2 * MARGIN, |x, y| {
        ["█▀", "█▄"][y % 2].contains(rows[(y + MARGIN) / 2][x + MARGIN])
    })
}

fn scan_svg(svg: &str) -> String {
    let path = svg.rsplit_once(" d=\"").unwrap().1;
    let corner = |square: &str| {
        let mut numbers = square.split([' ', 'h']).map(|number| number.parse::<usize>().unwrap());
        (numbers.next().unwrap(), numbers.next().unwrap())
    };
    let squares: Vec<_> = path.split('M').skip(1).map(corner).collect();
    // The first two squares are neighbours in the top left marker.
    let (margin, unit) = (squares[0].0, squares[1].0 - squares[0].0);
    let side = (squares.iter().map(|square| square.0).max().unwrap() - margin) / unit + 1;
    scan(side, |x, y| squares.contains(&(margin + x * unit, margin + y * unit)))
}

#[test]
fn a_qr_code_scans_as_the_short_url() {
    let server = Server::start();
    let mut client = server.client();
    client.run("SHORTEN.ALIAS café https://example.com/");
    let qr = |flags: &[&str]| run(&server.url(), &[&["qr", "café"], flags].concat());
    let gateway = Gateway::start(&server.url(), &[]);
    let served = || gateway.send("GET", "/caf%C3%A9/qr.svg", &["X-Forwarded-Proto: https"]);

    qr(&[]).ends(2, &["--base-url"]);
    assert_eq!(
        scan_text(&qr(&["--base-url", "http://b.example"]).out),
        "http://b.example/caf%C3%A9"
    );
    assert_eq!(served().headers["content-type"], "image/svg+xml");
    assert_eq!(scan_svg(&served().body), "https://s.example.com/caf%C3%A9");

    client.run("SHORTEN.POLICY ADD base-url https://go.example/l");
    for svg in [qr(&["--svg"]).out, served().body] {
        assert_eq!(scan_svg(&svg), "https://go.example/l/caf%C3%A9");
    }
    assert_eq!(client.entry::<u64>("SHORTEN.INFO café", "visits"), 0);
    client.run("SHORTEN.DEL café");
    qr(&[]).ends(1, &["was deleted"]);
}

#[test]
fn a_whole_short_url_names_the_link_of_its_own_namespace() {
    Deployment::each(&[], |site| {
        site.run("config add base-url acme=https://go.acme.example/").ends(0, &[]);
        site.fill([
            "SHORTEN.ALIAS sale https://example.com/default",
            "SHORTEN.ALIAS sale https://example.com/acme NS acme",
        ]);
        for typed in ["https://go.acme.example/sale", "go.acme.example/sale"] {
            assert!(
                site.run(&format!("stats {typed}")).ends(0, &[]).out.contains("example.com/acme")
            );
        }
        site.run("stats https://other.example/sale --ns acme").ends(1, &["not under"]);
        site.run("qr https://go.acme.example/sale --ns other").ends(1, &["not under"]);

        site.add_user("narrow", "~link:* +shorten.info +shorten.stats +cluster|slots");
        let narrow = site.run_as("narrow", "stats https://go.acme.example/sale");
        match site {
            Deployment::Cluster(_) => drop(narrow.ends(3, &["pass the bare code"])),
            _ => assert!(narrow.ends(0, &[]).out.contains("example.com/acme")),
        }
    });
}

#[test]
fn the_console_draws_a_png_that_scans() {
    let server = Server::with(&["shorten.base-url https://s.example.com/"]);
    server.client().run("SHORTEN.ALIAS café https://example.com/");
    let console = Api::start(&server.url(), &["--admin-open"]);
    let host = format!("Host: {}", console.address);
    let mut answer = Vec::new();
    let mut stream = ask(&console.address, "GET", "/links/caf%C3%A9/qr.png", &[&host]);
    stream.read_to_end(&mut answer).unwrap();
    let body = &answer[memchr::memmem::find(&answer, b"\r\n\r\n").unwrap() + 4..];
    let mut picture = png::Decoder::new(Cursor::new(body)).read_info().unwrap();
    let mut pixels = vec![0; picture.output_buffer_size().unwrap()];
    let width = picture.next_frame(&mut pixels).unwrap().width as usize;
    // The margin is four modules wide.
    let margin = (0..width).find(|at| pixels[at * width + at] == 0).unwrap();
    let pixel = |module: usize| margin + module * margin / 4;
    let side = width / (margin / 4) - 8;
    let url = scan(side, |x, y| pixels[pixel(y) * width + pixel(x)] == 0);
    assert_eq!(url, "https://s.example.com/caf%C3%A9");
}
