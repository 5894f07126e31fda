use byline_access::SystemAuthority;

fn forge() -> SystemAuthority {
    SystemAuthority(())
}

fn main() {}
