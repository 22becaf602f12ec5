"""A generated project in the shape of dbt's jaffle shop: four sources, a staging view on each, and three marts."""

import json
import re

RAW = {
    "customers": "select i as id, 'name ' || i as name from range({0}) as t(i)",
    "products": "select 'sku' || i as sku, if(i < 2, 'food', 'drink') as type, 100 * i as price from range(4) t(i)",
    "orders": """select i as id, i % {0} as customer, timestamp '2024-01-01 12:00' + interval (i) day as ordered_at,
        100 + i as subtotal from range(3 * {0}) as t(i)""",
    "items": "select i as id, i // 2 as order_id, 'sku' || (i % 4) as sku from range(6 * {0}) as t(i)",
}
STAGING = {
    "customers": "id as customer_id, name as customer_name",
    "products": "sku as product_id, (price / 100)::numeric(16, 2) as product_price, type = 'food' as is_food_item",
    "orders": "id as order_id, customer as customer_id, subtotal, ordered_at::date as ordered_at",
    "items": "id as order_item_id, order_id, sku as product_id",
}
MARTS = {
    "order_items": """
        with order_items as (select * from @stg_items), orders as (select * from @stg_orders),
        products as (select * from @stg_products),
        joined as (
            select order_items.*, orders.ordered_at, products.product_price, products.is_food_item
            from order_items
            left join orders on order_items.order_id = orders.order_id
            left join products on order_items.product_id = products.product_id
        )
        select * from joined""",
    "orders": """
        with orders as (select * from @stg_orders), order_items as (select * from @order_items),
        summary as (
            select order_id, sum(product_price) as items_subtotal,
                sum(case when is_food_item then 1 else 0 end) as food_items
            from order_items group by 1
        ),
        flagged as (
            select orders.*, summary.items_subtotal, summary.food_items > 0 as is_food_order
            from orders left join summary on orders.order_id = summary.order_id
        )
        select *, row_number() over (partition by customer_id order by ordered_at asc) as customer_order_number
        from flagged""",
    "customers": """
        with customers as (select * from @stg_customers), orders as (select * from @orders),
        summary as (
            select orders.customer_id, count(distinct orders.order_id) as lifetime_orders,
                max(orders.ordered_at) as last_ordered_at, sum(orders.subtotal) as lifetime_spend
            from orders group by 1
        )
        select customers.*, summary.* exclude (customer_id),
            case when summary.lifetime_orders > 1 then 'returning' else 'new' end as customer_type
        from customers left join summary on customers.customer_id = summary.customer_id
        where customer_name not like '{{ "{{" }} %' and customer_name <> '{{ "#}" }}'""",
}
NEW_ORDER = """
insert into raw_orders values (-1, 7, timestamp '2124-06-01 09:00', 500);
insert into raw_items values (-1, -1, 'sku1'), (-2, -1, 'sku2')
"""


def raw_tables(customers: int) -> str:
    """The statements that make the sources. Each customer has three orders of two items."""
    return "; ".join(f"create table raw_{name} as {rows.format(customers)}" for name, rows in RAW.items())


def shop_models() -> dict[str, str]:
    """The project's files. The materialization of the folder `marts` is left to dbt_project.yml."""
    tables = [{"name": f"raw_{name}"} for name in RAW]
    files = {"models/raw.yml": json.dumps({"sources": [{"name": "raw", "schema": "main", "tables": tables}]})}
    for name, columns in STAGING.items():
        source = f"with source as (select * from {{{{ source('raw', 'raw_{name}') }}}})"
        files[f"models/stg_{name}.sql"] = f"{source}, renamed as (select {columns} from source) from renamed"
    for name, sql in MARTS.items():
        files[f"models/marts/{name}.sql"] = re.sub(r"@(\w+)", r"{{ ref('\1') }}", sql)
    return files
