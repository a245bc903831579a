//! Who counts as a bot, as a link with a visit limit shows it under `--confirm=no`: 403 for a bot,
//! 302 for a person.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{env, fs};

use shorten_testkit::Server;
use yaml_rust2::YamlLoader;

use crate::gateway::{E, start};
use crate::support::Gateway;

const ANDROID_APP: &str = "Mozilla/5.0 (Linux; Android 11; MODEL Build/RP1A.200720.011; wv) AppleWebKit/537.36 (KHTML, like Gecko) Version/4.0 Chrome/130.0.0.0 Mobile Safari/537.36";
const ANDROID: &str = "Mozilla/5.0 (Linux; Android 11; MODEL) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/130.0.0.0 Mobile Safari/537.36";
const IOS_APP: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148";
const DESKTOP: &str = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36";

fn with_limited_link() -> (Server, Gateway) {
    let (server, mut client, gateway) = start(&["--confirm=no"]);
    client.run(format!("SHORTEN.ALIAS limited {E} MAXVISITS 1000000"));
    (server, gateway)
}

fn is_bot(gateway: &Gateway, agent: &str) -> bool {
    let status = gateway.send("GET", "/limited", &[&format!("User-Agent: {agent}")]).status;
    assert!([302, 403].contains(&status), "{status} for {agent}");
    status == 403
}

#[test]
fn people_in_apps_and_general_clients_count() {
    let (_server, gateway) = with_limited_link();
    let instagram = "Instagram 300.0.0.29.110 Android (30/11; 480dpi; 1080x2310; CUBOT; X50; X50)";
    let mut agents = vec![
        format!("{} {instagram}", ANDROID_APP.replace("MODEL", "CUBOT X50")),
        format!("{ANDROID_APP} SogouMSE,SogouMobileBrowser/6.2.0"),
        format!("{ANDROID_APP} Viber/20.1.0.0"),
        format!("{IOS_APP} SogouMobileBrowser/6.2.0"),
        format!("{IOS_APP} [FBAN/FBIOS;FBAV/500.0.0.1;FBDV/iPhone15,2;FBLC/en_US]"),
        format!("{IOS_APP} [LinkedInApp]/9.30.1"),
        format!("{IOS_APP} [Pinterest/iOS]"),
        format!("{IOS_APP} Twitter for iPhone/10.60"),
        format!("{IOS_APP} Snapchat/13.10.0.40 (like Safari/8618.2.12, panda)"),
        format!("{IOS_APP} MicroMessenger/8.0.50 NetType/WIFI"),
        format!("{IOS_APP} DuckDuckGo/7 Safari/605.1.15"),
        format!("{ANDROID} DuckDuckGo/5"),
        format!("{ANDROID} (Ecosia android@130.0.0.0)"),
        ANDROID.replace("MODEL", "Spider 10"),
        DESKTOP.replace("Chrome", "HeadlessChrome"),
    ];
    let clients = "curl/8.5.0 Wget/1.21.3 python-requests/2.32.3 Python-urllib/3.11 \
                   python-httpx/0.27.0 Go-http-client/1.1 okhttp/4.12.0 axios/1.7.2 node undici \
                   node-fetch/1.0 Java/17.0.2 Java-http-client/21.0.1 HTTPie/3.2.2 Ruby \
                   PostmanRuntime/7.39.0 GuzzleHttp/7 libwww-perl/6.72 Deno/2.1.0 Mozilla/5.0";
    agents.extend(clients.split(' ').map(str::to_owned));
    agents.retain(|agent| is_bot(&gateway, agent));
    assert_eq!(agents, [""; 0]);
}

#[test]
fn previews_monitors_and_unknown_programs_do_not() {
    let (_server, gateway) = with_limited_link();
    let mut agents = vec![
        format!("{DESKTOP} Chrome-Lighthouse"),
        format!("{DESKTOP} (compatible; Unheard-Of/1.0; https://example.org/about)"),
        format!("{ANDROID} (compatible; Examplebot/2.1)"),
        "Mozilla/4.0 (compatible; MSIE 7.0; Windows NT 10.0; ms-office; MSOffice 16)".into(),
        "Microsoft Office/16.0 (Windows NT 10.0; Microsoft Outlook 16.0.17928; Pro)".into(),
        "Outlook-iOS/709.2226530.prod.iphone (3.24.1)".into(),
        "Mozilla/5.0 (compatible; Bluesky Cardyb/1.1)".into(),
        "http.rb/5.1.1 (Mastodon/4.2.0; +https://example.org/)".into(),
        "WhatsApp/2.24.1.78 A".into(),
        "WhatsApp/2.17.395 Android/6.0".into(),
        "facebookexternalhit/1.1".into(),
        "Iframely/1.3.1".into(),
        "unheard-of/1.0".into(),
    ];
    agents.retain(|agent| !is_bot(&gateway, agent));
    assert_eq!(agents, [""; 0]);
}

/// The variables name checkouts of monperrus/crawler-user-agents and matomo-org/device-detector.
#[test]
#[ignore = "needs CRAWLER_USER_AGENTS and DEVICE_DETECTOR"]
fn few_agents_of_the_public_lists_are_misjudged() {
    let folder = |name| PathBuf::from(env::var_os(name).expect(name));
    let list = fs::read(folder("CRAWLER_USER_AGENTS").join("crawler-user-agents.json")).unwrap();
    let list: Vec<serde_json::Value> = serde_json::from_slice(&list).unwrap();
    let instances = list.iter().flat_map(|entry| entry["instances"].as_array().unwrap());
    let crawlers = BTreeSet::from_iter(instances.map(|agent| agent.as_str().unwrap().to_owned()));

    let (mut bots, mut browsers) = (BTreeSet::new(), BTreeSet::new());
    for file in fs::read_dir(folder("DEVICE_DETECTOR").join("Tests/fixtures")).unwrap() {
        let text = fs::read_to_string(file.unwrap().path()).unwrap();
        for case in YamlLoader::load_from_str(&text).unwrap().remove(0) {
            let agent = case["user_agent"].as_str().filter(|agent| !agent.is_empty());
            if !case["bot"].is_badvalue() {
                bots.extend(agent.map(str::to_owned));
            } else if case["client"]["type"].as_str() == Some("browser") {
                browsers.extend(agent.map(str::to_owned));
            }
        }
    }

    let (_server, gateway) = with_limited_link();
    for (name, agents, are_bots, percent_allowed) in [
        ("bots of crawler-user-agents", crawlers, true, 5.0),
        ("bots of device-detector", bots, true, 5.0),
        ("browsers of device-detector", browsers, false, 0.05),
    ] {
        assert!(agents.len() > 1000, "{name}");
        let wrong =
            agents.iter().filter(|agent| is_bot(&gateway, agent.trim()) != are_bots).count();
        let percent = 100.0 * wrong as f64 / agents.len() as f64;
        println!("{name}: {wrong} of {} misjudged ({percent:.3}%)", agents.len());
        assert!(percent < percent_allowed);
    }
}
