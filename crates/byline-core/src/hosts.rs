//! Lists of the hosts that something may reach.

use byline_types::invalid::{Invalid, Quoted};

const WEB_PORTS: [u16; 2] = [80, 443];

fn split(pattern: &str) -> (&str, Option<&str>) {
    match pattern.rsplit_once(':') {
        Some((host, port)) if !port.ends_with(']') => (host, Some(port)),
        _ => (pattern, None),
    }
}

/// Checks `HOST`, `HOST:PORT` or `*.HOST`, and gives it in lower case.
pub fn pattern(text: &str) -> Result<String, Invalid> {
    let pattern = text.trim().to_ascii_lowercase();
    let (host, port) = split(&pattern);
    let name = host.strip_prefix("*.").unwrap_or(host);
    let is_name = (1..=253).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '_'));
    let inner = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
    let is_address = inner.is_some_and(|inner| inner.parse::<std::net::Ipv6Addr>().is_ok());
    if (is_name || is_address) && port.is_none_or(|port| port.parse::<u16>().is_ok()) {
        return Ok(pattern);
    }
    let text = Quoted(text);
    Err(Invalid::input(format!("{text} is not a host such as example.com or 10.0.0.5:8080")))
}

pub fn allow(patterns: &[String], host: &str, port: u16) -> bool {
    let host = host.to_ascii_lowercase();
    patterns.iter().map(|pattern| split(pattern)).any(|(allowed, only)| {
        let is_host = allowed.strip_prefix('*').map_or(allowed == host, |end| host.ends_with(end));
        is_host && only.map_or(WEB_PORTS.contains(&port), |only| only.parse() == Ok(port))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_allowed_only_as_it_is_listed() {
        let listed = ["Example.com", "*.example.org", "127.0.0.1:81", "[::1]:81"];
        let listed = listed.map(|text| pattern(text).unwrap());
        for (host, port, expected) in [
            ("EXAMPLE.com", 443, true),
            ("example.com", 22, false),
            ("a.example.com", 443, false),
            ("a.example.org", 80, true),
            ("badexample.org", 80, false),
            ("127.0.0.1", 81, true),
            ("127.0.0.1", 80, false),
            ("[::1]", 81, true),
        ] {
            assert_eq!(allow(&listed, host, port), expected, "{host}:{port}");
        }
        assert!(
            ["*", "https://example.com", "a b", "a:b"].iter().all(|text| pattern(text).is_err())
        );
    }
}
