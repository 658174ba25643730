from marlow.formats.rows import rows_of


def test_quotes_within_a_cell_as_spreadsheets_and_r_write_them():
    lines = ['"c"\t"gene_id ""g1"";"', '"c"\t"gene_id \\"g1\\";"']
    assert [columns for _, columns in rows_of(lines)] == 2 * [["c", 'gene_id "g1";']]
