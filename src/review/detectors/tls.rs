//! The ways to turn off the check of a certificate.

use super::dialect::{C, CONFIG, CSHARP, GO, JAVA, JS, PHP, PYTHON, RUBY, RUST, SHELL};
use super::sequence::{Match, Row, always};
use crate::text::is_among;

const SCRIPTS: u16 = SHELL | CONFIG;
const HTTP_CALLS: &str = "get post put patch delete head options request send stream Client AsyncClient Session \
    AsyncSession HTTPTransport AsyncHTTPTransport client resource";

pub const UNCHECKED_TLS: &[Row] = &[
    (PYTHON, "verify = False", |it| sets_session(it) || (it.is_argument() && is_in_request(it))),
    (PYTHON, "verify_ssl|ssl_verify|verify_certs|validate_certs = False", |it| it.is_argument()),
    (PYTHON, "TCPConnector ( ... ssl = False", always),
    (PYTHON, "check_hostname = False", |it| it.is_member() && it.before(2) != "self"),
    (PYTHON, r#"verify_mode|cert_reqs = ssl? .? CERT_NONE|"CERT_NONE""#, always),
    (PYTHON, "ssl . _create_unverified_context", |it| !it.follows_word()),
    (JS, r#"rejectUnauthorized|"rejectUnauthorized"|strictSSL :|= false"#, |it| !is_type(it)),
    (JS | PYTHON, r#"NODE_TLS_REJECT_UNAUTHORIZED|"NODE_TLS_REJECT_UNAUTHORIZED" ]? =|: 0|"0""#, always),
    (RUST, "danger_accept_invalid_certs|danger_accept_invalid_hostnames ( true", always),
    (RUST, "set_verify ( .. SslVerifyMode : : NONE", always),
    (RUST, "ssl_verify_peer|ssl_verify_host ( false", always),
    (GO, "InsecureSkipVerify :|= true", |it| !has_own_check(it)),
    (JAVA, "NoopHostnameVerifier|TrustAllStrategy|InsecureTrustManagerFactory . INSTANCE", is_not_import),
    (JAVA, "new NoopHostnameVerifier|TrustAllStrategy|AllowAllHostnameVerifier (", always),
    (JAVA, ". ALLOW_ALL_HOSTNAME_VERIFIER", is_not_import),
    (JAVA, "setHostnameVerifier|setDefaultHostnameVerifier|hostnameVerifier ( (..) - > true", always),
    (JAVA, "checkServerTrusted (..) throws? NAME? { }", always),
    (C | PHP, "CURLOPT_SSL_VERIFYPEER|CURLOPT_SSL_VERIFYHOST ,|= >? 0|0L|false|FALSE", always),
    (C, "SSL_CTX_set_verify|SSL_set_verify ( .. SSL_VERIFY_NONE", always),
    (PHP, r#""verify_peer"|"verify_peer_name"|"verify" = > false"#, always),
    (CSHARP, "DangerousAcceptAnyServerCertificateValidator", |it| it.is_member()),
    (
        CSHARP,
        "ServerCertificateValidationCallback|ServerCertificateCustomValidationCallback +? = (..) = > true",
        always,
    ),
    (RUBY, "verify_mode =|: >? OpenSSL : : SSL : : VERIFY_NONE", always),
    (SCRIPTS, "curl .. -k|-sk|-ks|-kL|-Lk|-skL|-sSk|-fsSLk|--insecure", is_one_command),
    (SCRIPTS, "wget .. --no-check-certificate", is_one_command),
    (SCRIPTS, r#"NODE_TLS_REJECT_UNAUTHORIZED|PYTHONHTTPSVERIFY =|:? 0|"0""#, always),
    (SCRIPTS, r#"GIT_SSL_NO_VERIFY =|:? 1|true|"1"|"true""#, always),
    (SCRIPTS, r#"sslVerify|sslverify|strict-ssl =? false|"false""#, always),
    (CONFIG, "insecure_skip_verify|insecureSkipVerify|insecure-skip-tls-verify :|= true", always),
    (CONFIG, "validate_certs|verify_ssl|ssl_verify :|= false|False|no", always),
];

fn sets_session(found: &Match) -> bool {
    let owner = found.before(2).to_ascii_lowercase();
    let is_session = owner.contains("sess") || owner.contains("client") || found.source.mentions("requests");
    found.is_member() && owner != "self" && is_session
}

/// Tokens, checksums and much else have a `verify` too, so the call must look like HTTP.
fn is_in_request(found: &Match) -> bool {
    let passage = found.passage;
    let Some(bracket) = passage.tokens[found.tokens.start].parent() else { return true };
    let mut nearby = (bracket.saturating_sub(3)..found.tokens.start).take(8).map(|index| passage.word(index));
    let is_address = |word: &str| word.len() < 200 && ["url", "URL", "http"].iter().any(|it| word.contains(it));
    is_among(HTTP_CALLS, passage.word(bracket.wrapping_sub(1))) || nearby.any(is_address)
}

/// As in `interface Options { rejectUnauthorized: false; }`.
fn is_type(found: &Match) -> bool {
    found.has(":") && found.is_followed_by(";")
}

fn is_not_import(found: &Match) -> bool {
    !found.passage.line_text(found.passage.line_of(found.tokens.start)).starts_with("import ")
}

/// In `curl URL | sort -k 2`, the option is not curl's.
fn is_one_command(found: &Match) -> bool {
    !found.has("| ; &")
}

/// A Go config that brings its own check must turn the usual one off. The next config's check does not count.
fn has_own_check(found: &Match) -> bool {
    found.is_followed_by("... VerifyConnection|VerifyPeerCertificate")
        && !found.is_followed_by("... VerifyConnection|VerifyPeerCertificate :|= nil")
        && !found.is_followed_by("... Config { ... VerifyConnection|VerifyPeerCertificate")
}
