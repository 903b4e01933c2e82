SELECT o.customer_id,
       t.tier,
       min(to_date(o.ordered_at)) AS first_order_date,
       count(*) AS order_count,
       sum(o.net) AS spent
FROM paid_orders o
LEFT JOIN current_tiers t ON t.customer_id = o.customer_id
GROUP BY o.customer_id, t.tier
