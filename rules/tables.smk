# Both papers' tables, from the scores of every member and system.

from sedlib.recipes.tables import tables_of

TABLES = tables_of(PLAN)


rule tables:
    input:
        entries=sorted({path for table in TABLES.values() for row in table.rows for path in row.entries}),
        classes=layout.CLASSES,
    output:
        markdown=layout.table("tables.md"),
        csv=[layout.table(f"{name}.csv") for name in TABLES],
        latex=[layout.table(f"{name}.tex") for name in TABLES],
    log:
        "results/logs/tables.log",
    conda:
        ENVIRONMENT
    params:
        spec=lambda w: spec("tables", tables=list(TABLES.values())),
        files=files,
    message:
        "Write the papers' tables"
    shell:
        command("tables")
