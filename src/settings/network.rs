//! A command's `network`: all, nothing, or a list of hosts and ports.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use serde::Deserialize;
use toml::Value;

const LOCALHOST: &str = "localhost";
const NAME_BYTES: usize = 253;
const LABEL_BYTES: usize = 63;
const LIST_ENTRIES: usize = 256;
/// What an entry with no port stands for.
pub const WEB_PORTS: [u16; 2] = [80, 443];

/// Each host has one spelling, so that rules compare what a resolver would be asked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Host {
    Localhost,
    /// In lower case, with no dot at the end.
    Name(String),
    Address(IpAddr),
}

/// One entry of a list.
#[derive(Clone, Debug, PartialEq)]
pub struct Destination {
    pub host: Host,
    /// Written with `*.`: it means the names below `host`, and not `host` itself.
    pub is_wildcard: bool,
    pub port: Option<u16>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "Value")]
pub struct NetworkSetting {
    pub is_open: bool,
    pub list: Option<Vec<Destination>>,
}

impl TryFrom<Value> for NetworkSetting {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        if let Value::Boolean(is_open) = value {
            return Ok(Self { is_open, list: None });
        }
        let entries: Vec<String> = value
            .try_into()
            .map_err(|_| "expected true, false, or a list such as [\"example.org\", \"localhost:5432\"]")?;
        if entries.len() > LIST_ENTRIES {
            return Err(format!("a network list may have {LIST_ENTRIES} entries"));
        }
        let list = entries.iter().map(|entry| entry.parse().map_err(|fault| format!("{entry:?}: {fault}")));
        Ok(Self { is_open: false, list: Some(list.collect::<Result<_, _>>()?) })
    }
}

impl FromStr for Destination {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.contains('/') {
            return Err("expected a host with an optional port, not a URL or a range of addresses");
        }
        let below = text.strip_prefix("*.");
        if below.unwrap_or(text).contains('*') {
            return Err("`*` can only stand in front, as in *.example.org; `network = true` allows every host");
        }
        match (host_and_port(below.unwrap_or(text))?, below.is_some()) {
            ((Host::Localhost | Host::Address(_), _), true) => Err("`*.` cannot stand before localhost or an address"),
            ((Host::Localhost, None), _) => Err("name one port, as in localhost:5432"),
            ((host, port), is_wildcard) => Ok(Self { host, is_wildcard, port }),
        }
    }
}

/// Reads `host` or `host:port`, where an IPv6 address stands in brackets.
pub fn host_and_port(text: &str) -> Result<(Host, Option<u16>), &'static str> {
    let Some((host, port)) = text.rsplit_once(':').filter(|_| !text.ends_with(']')) else {
        return Ok((text.parse()?, None));
    };
    let host = host.parse()?;
    let number = port.parse().ok().filter(|&number| number > 0 && !port.starts_with('+'));
    Ok((host, Some(number.ok_or("a port is a number from 1 to 65535")?)))
}

impl FromStr for Host {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Some(inner) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let address: Ipv6Addr = inner.parse().map_err(|_| "only an IPv6 address can stand in brackets")?;
            return Ok(Self::Address(address.to_canonical()));
        }
        if let Ok(address) = text.parse::<Ipv4Addr>() {
            return Ok(Self::Address(address.into()));
        }
        let name = text.strip_suffix('.').unwrap_or(text).to_ascii_lowercase();
        let is_label = |label: &str| {
            (1..=LABEL_BYTES).contains(&label.len())
                && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        };
        if name.len() > NAME_BYTES || !name.split('.').all(is_label) {
            return Err("a host name has only ASCII letters, digits, hyphens and dots; an IPv6 address needs brackets");
        }
        // Resolvers take 2130706433, 0x7f.1 and 0177.0.0.1 for addresses.
        let last = name.rsplit('.').next().unwrap_or_default();
        if last.starts_with("0x") || last.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err("an IPv4 address is four decimal numbers, with no leading zeros");
        }
        Ok(if name == LOCALHOST { Self::Localhost } else { Self::Name(name) })
    }
}

impl fmt::Display for Host {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Localhost => out.write_str(LOCALHOST),
            Self::Name(name) => out.write_str(name),
            Self::Address(IpAddr::V4(address)) => write!(out, "{address}"),
            Self::Address(IpAddr::V6(address)) => write!(out, "[{address}]"),
        }
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", if self.is_wildcard { "*." } else { "" }, self.host)?;
        self.port.map_or(Ok(()), |port| write!(out, ":{port}"))
    }
}
