//! What a network list allows. Nothing here touches the network.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use crate::settings::network::{Destination, Host, WEB_PORTS};

const LOOPBACK: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];

/// The blocks of IANA's special-purpose registry that the internet does not route, by prefix length.
const PRIVATE_V4: [([u8; 4], u32); 15] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    ([100, 64, 0, 0], 10),
    ([127, 0, 0, 0], 8),
    // Not in the registry: Azure serves each machine's own settings here.
    ([168, 63, 129, 16], 32),
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 0, 2, 0], 24),
    ([192, 88, 99, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([198, 51, 100, 0], 24),
    ([203, 0, 113, 0], 24),
    ([224, 0, 0, 0], 3),
];

/// Whether the list names this host and port. It is asked before a name is resolved, since a lookup carries data too.
pub fn is_listed(list: &[Destination], host: &Host, port: u16) -> bool {
    list.iter().any(|entry| {
        let has_port = entry.port.map_or(WEB_PORTS.contains(&port), |listed| listed == port);
        has_port && names(entry, host)
    })
}

fn names(entry: &Destination, host: &Host) -> bool {
    match (&entry.host, host) {
        (Host::Name(above), Host::Name(name)) if entry.is_wildcard => {
            name.strip_suffix(above).is_some_and(|front| front.ends_with('.'))
        }
        (Host::Localhost, Host::Address(address)) => LOOPBACK.contains(address),
        (listed, host) => listed == host,
    }
}

/// Whether a listed host may be reached at this address. A private one must itself be listed, with its port.
pub fn may_dial(list: &[Destination], address: SocketAddr) -> bool {
    let ip = address.ip().to_canonical();
    is_public(ip) || list.iter().any(|entry| entry.host == Host::Address(ip) && entry.port == Some(address.port()))
}

/// The addresses of the machine's loopback that the list shows on the command's own.
pub fn local_ports(list: &[Destination]) -> Vec<SocketAddr> {
    let ports = list.iter().filter_map(|entry| Some((entry, entry.port?)));
    let mut addresses: Vec<SocketAddr> = ports
        .flat_map(|(entry, port)| {
            let named = LOOPBACK.into_iter().filter(|&ip| names(entry, &Host::Address(ip)));
            named.map(move |ip| SocketAddr::new(ip, port))
        })
        .collect();
    addresses.sort();
    addresses.dedup();
    addresses
}

pub fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            let holds = |&(block, length): &([u8; 4], u32)| {
                (address.to_bits() ^ u32::from_be_bytes(block)).leading_zeros() >= length
            };
            !PRIVATE_V4.iter().any(holds)
        }
        IpAddr::V6(address) => match address.segments() {
            // NAT64 leads to the IPv4 address at its end.
            [0x64, 0xff9b, 0, 0, 0, 0, ..] => is_public(Ipv4Addr::from_bits(address.to_bits() as u32).into()),
            // Teredo and other protocols' own, documentation, and 6to4.
            [0x2001, ..0x200 | 0xdb8, ..] | [0x3fff, ..0x1000, ..] | [0x2002, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}
