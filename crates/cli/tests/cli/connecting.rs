//! Passwords, ACLs, TLS, and what is said when Redis cannot be used.

use std::fs;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use shorten_testkit::{Server, free_port, wait_until};

use crate::support::{Gateway, import, run};

const TABLE: &str = "code,url\ndocs,https://example.com/p\n";
const SERVE: &[&str] = &["serve", "--listen", "127.0.0.1:0"];

#[test]
fn a_password_is_used_and_never_shown() {
    let server = Server::start();
    server.client().run("CONFIG SET requirepass s3cret");
    let url = |password| format!("redis://:{password}@127.0.0.1:{}/2", server.port);
    import(&url("s3cret"), TABLE, &[]).ends(0, &["Imported 1 link."]);
    assert_eq!(Gateway::start(&url("s3cret"), &[]).get("/docs").status, 302);
    for args in [SERVE, &["export"]] {
        run(&server.url(), args).ends(3, &["wants a password"]);
        let refused = run(&url("mistyped"), args).ends(3, &["WRONGPASS"]);
        assert!(!refused.err.contains("mistyped"));
    }
    assert!(!run(&url("s3cret"), &["--help"]).out.contains("s3cret"));
}

#[test]
fn narrow_acl_users_are_enough() {
    let server = Server::start();
    let user = |name, rules| {
        server.user(name, rules);
        format!("redis://{name}:secret@127.0.0.1:{}", server.port)
    };
    let importer = user("importer", "~link:team:* +shorten.alias");
    import(&importer, TABLE, &["--ns", "team"]).ends(0, &[]);
    import(&importer, TABLE, &[]).ends(1, &["line 2: refused \"docs\": NOPERM"]);
    let gateway = Gateway::start(
        &user("web", "%R~link:team:* +shorten.redirect_ro"),
        &["--no-count", "--ns", "team"],
    );
    assert_eq!(gateway.location("/docs"), "https://example.com/p");
    gateway.refuses("/unknown", 404);
    assert_eq!(gateway.get("/healthz").status, 200);
}

#[test]
fn a_missing_server_or_module_is_named() {
    let port = free_port();
    run(&format!("redis://127.0.0.1:{port}"), &["export"])
        .ends(3, &[&format!("127.0.0.1:{port}"), "refused"]);
    run("not a URL", &["export"]).ends(2, &["--redis takes a URL"]);
    let bare = Server::without_module(&[]);
    for args in [SERVE, &["export"], &["stats", "docs"]] {
        run(&bare.url(), args).ends(3, &["no shorten module"]);
    }
    import(&bare.url(), TABLE, &[]).ends(3, &["no shorten module"]);
    let without_slots = Server::with(&["cluster-enabled yes"]);
    import(&without_slots.url(), TABLE, &[]).ends(3, &["no node of the cluster"]);
}

#[test]
fn tls_works_with_client_certificates_and_only_a_dns_name_alone_and_in_a_cluster() {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, pem: String| {
        let path = folder.path().join(name);
        fs::write(&path, pem).unwrap();
        path.to_str().unwrap().to_owned()
    };
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "Test authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let leaf = CertificateParams::new(["localhost".into()]).unwrap();
    let cert = save("cert.pem", leaf.signed_by(&key, &authority).unwrap().pem());
    let (ca, key) = (save("ca.pem", authority.pem()), save("key.pem", key.serialize_pem()));
    let flags = ["--cacert", &ca, "--cert", &cert, "--key", &key];

    for cluster in ["no", "yes"] {
        let port = free_port();
        let server = Server::with(&[&format!(
            "tls-port {port}\ntls-cert-file {cert}\ntls-key-file {key}\ntls-ca-cert-file {ca}\n\
             cluster-enabled {cluster}\ntls-cluster {cluster}\ncluster-announce-ip 127.0.0.1"
        )]);
        if cluster == "yes" {
            let mut client = server.client();
            client.run("CLUSTER ADDSLOTSRANGE 0 16383");
            wait_until("the cluster is up", || client.text("CLUSTER INFO").contains("state:ok"));
        }
        let url = format!("rediss://localhost:{port}");
        import(&url, TABLE, &flags).ends(0, &[]);
        assert_eq!(Gateway::start(&url, &flags).get("/docs").status, 302);
        run(&url, &[&["export"], &flags[..]].concat()).ends(0, &["Exported 1 link"]);
        run(&url, &["export"]).ends(3, &["certificate"]);
        let by_address = url.replace("localhost", "127.0.0.1");
        run(&by_address, &[&["export"], &flags[..]].concat()).ends(3, &["not valid for name"]);
    }
}
