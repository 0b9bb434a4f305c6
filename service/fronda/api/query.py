"""Refuses the query parameters that an endpoint would otherwise ignore."""

from collections.abc import Collection

from fastapi import Request, params

from fronda.errors import InputError


def only_parameters(*known: str, body_fields: Collection[str] = ()) -> params.Depends:
    """A dependency that refuses any other query parameter, and says where it belongs."""

    async def check(http: Request) -> None:
        for name in http.query_params:
            if name in body_fields:
                raise InputError(f"{name} belongs in the JSON body, not in the query")
            if name not in known:
                takes = f"only {', '.join(known)}" if known else "none"
                hint = ", and its options go in the JSON body" if body_fields else ""
                raise InputError(f"unknown query parameter {name[:40]!r}; this endpoint takes {takes}{hint}")

    return params.Depends(check)
