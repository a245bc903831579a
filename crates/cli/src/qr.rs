//! `shorten-cli qr`, and the QR codes that the gateway serves.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use percent_encoding::{CONTROLS, utf8_percent_encode};
use qrcode::QrCode;
use qrcode::render::{svg, unicode::Dense1x2};
use shorten_core::url::BaseUrls;

use crate::connection::Connector;
use crate::links::named::LinkArgs;
use crate::text::output::{Output, has_extension};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    link: LinkArgs,

    /// What goes before the code [default: the server's base-url]
    #[arg(long, value_name = "URL")]
    #[arg(value_parser = |url: &str| base_of(url).map_err(|error| error.message))]
    base_url: Option<String>,

    /// Print SVG instead of drawing in the terminal
    #[arg(long)]
    svg: bool,

    /// Write an SVG file
    #[arg(short, long, value_name = "FILE.svg")]
    output: Option<PathBuf>,
}

pub async fn run(args: Args, connector: &Connector) -> Result<()> {
    let path = args.output.as_deref();
    let is_svg = args.svg || has_extension(path, &["svg"]);
    ensure!(is_svg || path.is_none(), "qr writes SVG: name the file .svg");

    let redis = connector.connect().await?;
    let (_, link) = args.link.find(&redis).await?;
    let short_url =
        match &args.base_url {
            Some(base) => ascii(&format!("{base}{}", link.code)),
            None if args.link.typed.contains("://") => args.link.typed.clone(),
            None => ascii(&link.short_url.context(
                "the link's address is unknown: pass --base-url, or give Redis a base-url",
            )?),
        };

    let code = QrCode::new(&short_url).ok().context("the short URL does not fit in a QR code")?;
    let mut output = Output::open(path)?;
    if is_svg {
        output.write(as_svg(&code).as_bytes())?;
    } else {
        output.write(as_text(&code).as_bytes())?;
        output.write_lines(format!("{short_url}\n").as_bytes())?;
    }
    output.finish()
}

fn base_of(url: &str) -> shorten_core::Result<String> {
    BaseUrls::parse(url)?.of(b"").map(str::to_owned)
}

/// Scanners disagree on the encoding of anything else.
pub fn ascii(short_url: &str) -> String {
    utf8_percent_encode(short_url, CONTROLS).to_string()
}

pub fn as_svg(code: &QrCode) -> String {
    code.render::<svg::Color>().min_dimensions(256, 256).build() + "\n"
}

/// About 1,000 pixels wide, which is enough for print.
pub fn as_png(code: &QrCode) -> Result<Vec<u8>, png::EncodingError> {
    let drawing = code.render::<char>().min_dimensions(1000, 1000).light_color(' ').build();
    let side = drawing.lines().count() as u32;
    let pixels = drawing.lines().flat_map(str::chars).map(|it| if it == ' ' { 255 } else { 0 });
    let mut file = Vec::new();
    let mut writer = png::Encoder::new(&mut file, side, side).write_header()?;
    writer.write_image_data(&Vec::from_iter(pixels))?;
    writer.finish().map(|()| file)
}

fn as_text(code: &QrCode) -> String {
    // Black on white whatever the terminal's theme, since many scanners cannot read the reverse.
    let (colours, reset) =
        if io::stdout().is_terminal() { ("\x1b[30;107m", "\x1b[0m") } else { ("", "") };
    let drawing = code.render::<Dense1x2>().build();
    let lines = drawing.lines();
    lines.map(|line| format!("{colours}{line}{reset}\n")).collect()
}
