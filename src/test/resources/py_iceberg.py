"""The other side of IcebergOnS3Test: prints a table's rows and the sum of a column.

Takes the catalog's SQLite file, the S3 server's address, its two keys, the table and the column.
"""

import os
import sys

from pyiceberg.catalog.sql import SqlCatalog

database, endpoint, access_key, secret_key, table, column = sys.argv[1:]
catalog = SqlCatalog(
    "shop",
    uri=f"sqlite:///{database}",
    **{
        "py-io-impl": "pyiceberg.io.pyarrow.PyArrowFileIO",
        "s3.endpoint": endpoint,
        "s3.region": "us-east-1",
        "s3.access-key-id": access_key,
        "s3.secret-access-key": secret_key,
    },
)
values = catalog.load_table(table).scan().to_arrow()[column].to_pylist()
print(len(values), sum(values), flush=True)
# Arrow's threads can hang the interpreter's own exit.
os._exit(0)
