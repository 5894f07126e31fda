//! What must not compile. Each line is tried in the same setting as a twin that does compile, so
//! that nothing but its own difference can be what fails.

macro_rules! cases {
    ($($name:ident: $right:literal, not $error:literal $wrong:literal;)+) => {$(
        #[doc = concat!("```no_run\n", cases!(@around $right), "\n```")]
        #[doc = concat!("```compile_fail,", $error, "\n", cases!(@around $wrong), "\n```")]
        mod $name {}
    )+};
    (@around $line:literal) => {
        concat!(
            "use byline_access::{ReadPermit, SystemAuthority, WriteAction, WritePermit};\n",
            "use byline_store::{Tx, WriteTx, tables::ThreadRow};\n",
            "fn case(tx: WriteTx, read: &Tx, permit: &WritePermit, reader: &ReadPermit, row: &ThreadRow) {\n",
            "let _ = ", $line, ";\n}",
        )
    };
}

cases! {
    skip_the_writer: "tx.writer(permit).put(row)", not "E0599" "tx.put(row)";
    skip_the_permit: "tx.writer(permit)", not "E0061" "tx.writer()";
    write_with_a_readers_permit: "(tx.writer(permit), reader)", not "E0308" "tx.writer(reader)";
    write_in_a_read: "(tx.writer(permit), read)", not "E0599" "read.writer(permit)";
    write_sql: "tx.head()", not "E0624" r#"tx.execute("DELETE FROM entries", &[])"#;
    forge_a_permit:
        "(WriteAction::Redact, permit.clone())",
        not "E0451" "WritePermit { action: WriteAction::Redact, ..permit.clone() }";
    forge_the_system: "SystemAuthority::take()", not "E0423" "SystemAuthority(())";
}
