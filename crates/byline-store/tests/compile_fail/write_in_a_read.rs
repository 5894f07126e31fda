use byline_access::Permit;
use byline_store::Tx;

fn read(tx: &Tx<'_>, permit: &Permit) {
    tx.writer(permit);
}

fn main() {}
