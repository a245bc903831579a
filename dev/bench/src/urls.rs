//! An endless series of distinct URLs.

use std::collections::HashSet;
use std::path::Path;

use shorten_core::host::settings::Settings;
use shorten_core::key::encoding::Encoding;
use shorten_core::url::Schemes;

const WORDS: [&str; 16] = [
    "news", "shop", "blog", "docs", "travel", "garden", "review", "science", "market", "photo",
    "recipes", "local", "guide", "archive", "support", "events",
];

pub enum Urls {
    Generated,
    Listed(Vec<String>),
}

/// The module's defaults, as far as a client needs them to do the module's job.
pub fn client_settings() -> Settings {
    let mut settings = Settings::BLANK;
    settings.mint.length = 7;
    settings.urls.max_bytes = 32_768;
    settings.urls.schemes = Schemes::parse("http https").expect("they are schemes");
    settings
}

impl Urls {
    pub fn read(path: &Path) -> Result<Self, String> {
        let text = std::fs::read_to_string(path)
            .map_err(|error| format!("{}: {error}", path.display()))?;
        let settings = client_settings();
        let mut seen = HashSet::new();
        let mut urls = Vec::new();
        for (index, line) in text.trim_start_matches('\u{feff}').lines().map(str::trim).enumerate()
        {
            if !line.is_empty() && seen.insert(line) {
                let at_line = |error| format!("{}, line {}: {error}", path.display(), index + 1);
                settings.urls.accept(b"", line.as_bytes()).map_err(at_line)?;
                urls.push(line.to_owned());
            }
        }
        if urls.is_empty() {
            Err(format!("{} has no URL", path.display()))
        } else {
            Ok(Self::Listed(urls))
        }
    }

    pub fn nth(&self, number: usize) -> String {
        match self {
            Self::Generated => generate(number),
            Self::Listed(urls) => match (&urls[number % urls.len()], number / urls.len()) {
                (url, 0) => url.clone(),
                (url, lap) => {
                    format!("{url}{}lap={lap}", if url.contains('?') { '&' } else { '?' })
                }
            },
        }
    }
}

/// About 65 bytes. One in fifty has a port or a non-ASCII path, and so needs the full URL parser.
fn generate(number: usize) -> String {
    let mut random = fastrand::Rng::with_seed(number as u64);
    let [site, kind, section, first, second] = [(); 5].map(|()| WORDS[random.usize(..WORDS.len())]);
    let domain = ["com", "com", "org", "co.uk"][random.usize(..4)];
    let (port, accent) = match random.u8(..100) {
        0 => (":8443", ""),
        1 => ("", "é"),
        _ => ("", ""),
    };
    let id = Encoding::Base62.write(number as u64).escape_ascii().to_string();
    let path = match random.u8(..8) {
        0 => format!("p/{id}"),
        1..6 => format!("{section}/{}/{first}-{second}-{id}", random.u32(2010..2027)),
        _ => format!("{section}/item?id={id}&utm_source={first}&utm_medium={second}"),
    };
    format!("https://www.{site}{kind}.{domain}{port}/{accent}{path}")
}
