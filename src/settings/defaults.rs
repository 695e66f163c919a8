//! What applies when neither an option nor the config file says otherwise. docs/config.md lists these for users.

use std::time::Duration;

pub const ACTIONS: u64 = 50;
pub const REPEATS: u64 = 3;
pub const TIMEOUT: Duration = Duration::from_secs(120);
pub const STATE_MB: u64 = 2048;
/// Passed on to the command of `--setup`: they name proxies, certificates and package mirrors.
pub const DOWNLOAD_VARIABLES: &str = "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy \
    SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO PIP_CERT \
    PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_DEFAULT_INDEX UV_INDEX_URL npm_config_registry GOPROXY";
