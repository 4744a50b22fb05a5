//! IP addresses and ranges as `ParseIPSloppy` and `ParseCIDRSloppy` read them, which allow
//! leading zeros.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::formats::is_digits;

#[derive(Clone, Copy)]
pub struct Address {
    /// An IPv4 address that is written inside an IPv6 one is an IPv4 address here, as in Go.
    ip: IpAddr,
    /// It has leading zeros, or is IPv4 inside IPv6.
    pub is_ambiguous: bool,
}

impl Address {
    pub fn parse(text: &str) -> Option<Self> {
        if let Ok(written) = text.parse::<IpAddr>() {
            let ip = written.to_canonical();
            return Some(Self {
                ip,
                is_ambiguous: ip != written,
            });
        }
        let mut plain = String::with_capacity(text.len());
        for group in text.split_inclusive(['.', ':']) {
            let digits = group.trim_start_matches('0');
            if digits.len() < group.len() && !digits.starts_with(|c: char| c.is_ascii_hexdigit()) {
                plain.push('0');
            }
            plain.push_str(digits);
        }
        let ip = plain.parse::<IpAddr>().ok()?.to_canonical();
        Some(Self {
            ip,
            is_ambiguous: true,
        })
    }

    /// The name that Services and EndpointSlices have for the address's family.
    pub fn family(self) -> &'static str {
        if self.ip.is_ipv4() { "IPv4" } else { "IPv6" }
    }

    /// Whether it is unspecified, loopback, or link-local for unicast or multicast.
    pub fn is_special(self) -> bool {
        let is_link_local = is_link_local_unicast(self.ip) || is_link_local_multicast(self.ip);
        is_link_local || self.ip.is_unspecified() || self.ip.is_loopback()
    }

    /// The address's bits, from the left.
    fn bits(self) -> u128 {
        match self.ip {
            IpAddr::V4(ip) => u128::from(ip.to_bits()) << (Ipv6Addr::BITS - Ipv4Addr::BITS),
            IpAddr::V6(ip) => ip.to_bits(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Cidr {
    pub address: Address,
    prefix: u32,
}

impl Cidr {
    pub fn parse(text: &str) -> Option<Self> {
        let (written, prefix) = text.split_once('/')?;
        let address = Address::parse(written)?;
        let most = if written.contains(':') {
            Ipv6Addr::BITS
        } else {
            Ipv4Addr::BITS
        };
        let prefix = prefix
            .parse()
            .ok()
            .filter(|length| is_digits(prefix) && *length <= most)?;
        Some(Self { address, prefix })
    }

    fn host_mask(self) -> u128 {
        u128::MAX.checked_shr(self.prefix).unwrap_or(0)
    }

    pub fn is_ambiguous(self) -> bool {
        self.address.is_ambiguous || self.address.bits() & self.host_mask() != 0
    }

    /// The bits of its first address and of its last.
    pub fn bounds(self) -> (u128, u128) {
        let bits = self.address.bits();
        (bits & !self.host_mask(), bits | self.host_mask())
    }

    /// Whether another range is a part of this one, and not the whole.
    pub fn strictly_contains(self, other: Self) -> bool {
        let same_network = (self.address.bits() ^ other.address.bits()) & !self.host_mask() == 0;
        self.address.family() == other.address.family()
            && self.prefix < other.prefix
            && same_network
    }
}

pub fn is_link_local_unicast(ip: IpAddr) -> bool {
    match ip {
        IpAddr::V4(ip) => ip.is_link_local(),
        IpAddr::V6(ip) => ip.is_unicast_link_local(),
    }
}

pub fn is_link_local_multicast(ip: IpAddr) -> bool {
    match ip {
        IpAddr::V4(ip) => matches!(ip.octets(), [224, 0, 0, _]),
        IpAddr::V6(ip) => ip.segments()[0] & 0xff0f == 0xff02,
    }
}
