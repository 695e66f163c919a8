//! The frame of every HTML page that action-shell writes.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::visible::visible;

/// A page that can run no script and load nothing, and in which no character is invisible.
pub fn html_page(title: &str, style: &'static str, body: &Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) }
                style { (PreEscaped(style)) }
            }
            body { (body) }
        }
    };
    visible(&page.into_string())
}
