//! Whatever the URL rules accept, the standard's parser reads as an allowed scheme and host.

#![no_main]

use shorten_core::url::{BaseUrls, HostSet, Schemes, UrlPolicy, host_of};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut policy = UrlPolicy::BLANK;
    policy.max_bytes = 2000;
    policy.schemes = Schemes::parse("http https ftp app").unwrap();
    policy.hosts.denied_by_settings.everywhere = HostSet::parse("b 1.1.1.1").unwrap();
    policy.bases = BaseUrls::parse("https://s/").unwrap();

    for start in ["", "https://"] {
        let given = [start.as_bytes(), input].concat();
        let Ok(accepted) = policy.accept(b"", &given) else { continue };
        let text = str::from_utf8(accepted).unwrap();
        assert!(text == text.trim() && !text.contains(char::is_control));
        let parsed = url::Url::parse(text).unwrap();
        let host = parsed.host_str().unwrap_or_default().trim_end_matches('.');
        assert!(["http", "https", "ftp", "app"].contains(&parsed.scheme()));
        assert!(host != "b" && !host.ends_with(".b") && host != "1.1.1.1");
        assert!(host != "s" || parsed.port().is_some());
        if parsed.scheme().starts_with("http") && parsed.domain().is_some() {
            assert_eq!(host_of(accepted), host.as_bytes());
        }
    }
});
