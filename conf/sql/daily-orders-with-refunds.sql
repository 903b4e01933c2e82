SELECT order_date, count(*) AS order_count, count_if(refund > 0) AS refunded_orders
FROM orders
GROUP BY 1
