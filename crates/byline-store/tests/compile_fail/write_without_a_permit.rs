use byline_store::WriteTx;
use byline_store::tables::ThreadRow;

fn skip_the_writer(tx: WriteTx<'_, '_>, thread: &ThreadRow) {
    tx.put(thread);
}

fn skip_the_permit(tx: WriteTx<'_, '_>, thread: &ThreadRow) {
    tx.writer().put(thread);
}

fn write_sql(tx: WriteTx<'_, '_>) {
    tx.execute("DELETE FROM entries WHERE workspace = ?", &[]);
}

fn main() {}
