//! IP addresses and ranges: `library.IP` and `library.CIDR`.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::Library;
use crate::cel::Evaluator;
use crate::cel::value::CelValue::{self, *};
use crate::cel::value::{Failure, NO_OVERLOAD, Outcome};
use crate::model::address::{is_link_local_multicast, is_link_local_unicast};
use crate::model::formats::is_digits;

pub const LIBRARY: Library = Library {
    since: 30,
    functions: "ip isIP ip.isCanonical .family .isUnspecified .isLoopback .isLinkLocalMulticast \
                .isLinkLocalUnicast .isGlobalUnicast cidr isCIDR .containsIP .containsCIDR .ip \
                .prefixLength .masked",
    call,
};

fn call<'a>(_: &Evaluator<'a>, name: &str, arguments: &[CelValue<'a>]) -> Outcome<'a> {
    Ok(match (name, arguments) {
        ("ip", [Str(text)]) => Ip(parse_ip(text)?),
        ("isIP", [Str(text)]) => Bool(parse_ip(text).is_ok()),
        ("ip.isCanonical", [Str(text)]) => Bool(parse_ip(text)?.to_string() == *text),
        (".family", [Ip(ip)]) => Int(if ip.is_ipv4() { 4 } else { 6 }),
        (".isUnspecified", [Ip(ip)]) => Bool(ip.is_unspecified()),
        (".isLoopback", [Ip(ip)]) => Bool(ip.is_loopback()),
        (".isLinkLocalMulticast", [Ip(ip)]) => Bool(is_link_local_multicast(*ip)),
        (".isLinkLocalUnicast", [Ip(ip)]) => Bool(is_link_local_unicast(*ip)),
        (".isGlobalUnicast", [Ip(ip)]) => {
            let is_local = ip.is_unspecified() || ip.is_loopback() || is_link_local_unicast(*ip);
            Bool(!is_local && !ip.is_multicast() && *ip != Ipv4Addr::BROADCAST)
        }
        ("cidr", [Str(text)]) => parse_cidr(text).map(|(ip, bits)| Cidr(ip, bits))?,
        ("isCIDR", [Str(text)]) => Bool(parse_cidr(text).is_ok()),
        (".ip", [Cidr(ip, _)]) => Ip(*ip),
        (".prefixLength", [Cidr(_, bits)]) => Int((*bits).into()),
        (".masked", [Cidr(ip, bits)]) => Cidr(masked(*ip, *bits), *bits),
        (_, [Cidr(network, bits), inner]) => {
            let (ip, inner_bits) = match (name, *inner) {
                (".containsIP", Ip(ip)) => (ip, u8::MAX),
                (".containsIP", Str(text)) => (parse_ip(text)?, u8::MAX),
                (".containsCIDR", Cidr(ip, bits)) => (ip, bits),
                (".containsCIDR", Str(text)) => parse_cidr(text)?,
                _ => return Err(NO_OVERLOAD),
            };
            Bool(*bits <= inner_bits && masked(ip, *bits) == masked(*network, *bits))
        }
        _ => return Err(NO_OVERLOAD),
    })
}

/// Unlike the fields of built-in kinds, this allows neither leading zeros nor IPv4 inside IPv6.
fn parse_ip(text: &str) -> Outcome<'static, IpAddr> {
    let ip = text.parse::<IpAddr>().ok();
    ip.filter(|ip| ip.to_canonical() == *ip)
        .ok_or(Failure::Error("the string is not an IP address"))
}

/// See Go's `netip.ParsePrefix`.
fn parse_cidr(text: &str) -> Outcome<'static, (IpAddr, u8)> {
    let (address, length) = text.split_once('/').unwrap_or_default();
    let is_plain = length == "0" || (is_digits(length) && !length.starts_with('0'));
    match (parse_ip(address), length.parse()) {
        (Ok(ip @ IpAddr::V4(_)), Ok(bits @ ..=32))
        | (Ok(ip @ IpAddr::V6(_)), Ok(bits @ ..=128))
            if is_plain =>
        {
            Ok((ip, bits))
        }
        _ => Err(Failure::Error("the string is not a CIDR range")),
    }
}

fn masked(ip: IpAddr, bits: u8) -> IpAddr {
    let mask = !u128::MAX.checked_shr(bits.into()).unwrap_or(0);
    match ip {
        IpAddr::V4(ip) => Ipv4Addr::from_bits(ip.to_bits() & (mask >> 96) as u32).into(),
        IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() & mask).into(),
    }
}
