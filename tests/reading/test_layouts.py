"""With no options, an ordinary file just works, and a doubtful one says what to send."""

import random
import re
from itertools import permutations

import pytest

from tests.reading.reader import baskets_of, lines, read, refusal, sets, workbook

THREE = "tea jam / tea / oat jam"
MIXED = "tea jam / jam oat egg / oat tea / egg / egg tea jam / jam tea oat"
EACH_MIXED = MIXED.split(" / ")
TWENTY = " / ".join(["1 2", "2 3 4", "1", "1 4"] * 5)

ORDINARY = {
    "ragged": ("tea,jam / tea / oat,jam", THREE),
    "padded": ("tea,jam, / tea,, / oat,,", "tea jam / tea / oat"),
    "rectangular": (
        "tea,jam / jam,oat / oat,tea / tea,egg",
        "tea jam / jam oat / oat tea / tea egg",
    ),
    "mostly lone codes": (
        " / ".join([*(f"T{n}" for n in range(30)), "tea,jam,oat"]),
        " / ".join([*(f"T{n}" for n in range(30)), "tea jam oat"]),
    ),
    "ids, mostly of empty baskets": (
        " / ".join(f"T{n}{',tea,jam' * (n % 3 == 0)}" for n in range(60)),
        " / ".join(["tea jam / - / -"] * 20),
    ),
    "numbers with gaps, mostly of empty baskets": (
        " / ".join(f"{1000 + 7 * n}{',tea,jam' * (n % 3 == 0)}" for n in range(60)),
        " / ".join(["tea jam / - / -"] * 20),
    ),
    "one basket": ("tea,jam", "tea jam"),
    "single items": ("tea / jam / tea", "tea / jam / tea"),
    "equal baskets": ("a,b,c / a,b,c / a,b,c", "a b c / a b c / a b c"),
    "numbers and nulls as names": ("007,7,NA / 007,7.0", "007 7 NA / 007 7.0"),
    "a comma in a name": ('"salt, fine",tea / tea,jam', "salt,_fine tea / tea jam"),
    "quotes in names": ('"7"" tin",12" pan / "big" box,tea', '7"_tin 12"_pan / "big"_box tea'),
    "padded names": (' tea , "jam" / tea\xa0 /  oat,\tjam', THREE),
    "letters that could be flags": ("y,g / b,a / g,z / x,j / d,n", "y g / b a / g z / x j / d n"),
    "spaces": ("tea jam / tea / oat jam", THREE),
    "semicolons, commas in names": (
        "salt, fine;tea / tea;jam / tea",
        "salt,_fine tea / tea jam / tea",
    ),
    "a stated separator": ("sep=; / a,b;c / c", "a,b c / c"),
    "fimi": ("1 2 3  / 2\t4 / 1", "1 2 3 / 2 4 / 1"),
    "fimi pairs": ("1 2 / 1 3 / 2 3 / 1 2", "1 2 / 1 3 / 2 3 / 1 2"),
    "fimi comments": ("# from, the till / 1 2 / % more / 2", "1 2 / 2"),
    "spmf names": (
        "@CONVERTED_FROM_TEXT / @ITEM=1=tea / @ITEM=2=rye bread / 1 2 / 2 3",
        "tea rye_bread / rye_bread 3",
    ),
    "numbered names": (
        "item 0,item 1 / item 0,item 1 / item 1",
        "item_0 item_1 / item_0 item_1 / item_1",
    ),
    "runs of one basket": (
        "a,b / a,b / c,d / c,d / e,f / g,h",
        "a b / a b / c d / c d / e f / g h",
    ),
    "codes beside one item": (
        "s1,tea / s1,tea / s2,tea / s2,tea",
        "s1 tea / s1 tea / s2 tea / s2 tea",
    ),
    "fimi, a chain": (" / ".join(f"{n} {n + 1}" for n in range(8)),) * 2,
    "fimi, one item in all": (" / ".join(f"{n + 1} 0" for n in range(8)),) * 2,
    "a code fence": ("``` / tea,jam / tea / oat,jam / ```", THREE),
    "a last note": ("tea,jam / tea / oat,jam /  / End of the report", THREE),
    "a header from arules": ('"item_set" / "tea,jam" / "tea" / "oat,jam"', THREE),
    "hashtags": ("#tea #jam / #tea", "#tea #jam / #tea"),
    "a title": ("Baskets for March 2024 /  / tea,jam / tea / oat,jam", THREE),
    "a title, no gap": ("Groceries March 2024 / tea,jam / tea / oat,jam", THREE),
    "a padded title, ids": ("Basket export,, / T1,tea,jam / T2,tea, / T3,oat,jam", THREE),
    "two title lines": ("Sales report / Store: Leeds / tea,jam / tea / oat,jam", THREE),
    "a lone first item": ("rye bread / tea,jam / tea", "rye_bread / tea jam / tea"),
    "an item like a title": ("gift basket / tea,gift basket", "gift_basket / tea gift_basket"),
    "letters that say yes": ("a,b / x,y", "a b / x y"),
    "single quotes": ("'salt, fine','tea' / 'tea'", "salt,_fine tea / tea"),
    "padded with NA": ("tea,jam,oat / tea,NA,NA / oat,jam,NA", "tea jam oat / tea / oat jam"),
    "padded with 0": ("tea,jam,oat / tea,0,0 / oat,jam,0", "tea jam oat / tea / oat jam"),
    "wide commas": ("牛奶\uff0c面包 / 牛奶、茶 / 茶", "牛奶 面包 / 牛奶 茶 / 茶"),
    "padded by R": ('"V1","V2" / "tea","jam" / "tea",NA / "oat","jam"', THREE),
    "NA before an item": ("NA,jam,oat / tea,jam,NA", "NA jam oat / tea jam NA"),
    "long, Shopify": (
        "Name,Email,Lineitem quantity,Lineitem name / #1001,a@x,1,tea / #1001,a@x,2,jam / "
        "#1002,b@x,1,tea / #1003,a@x,1,oat / #1003,a@x,1,jam",
        THREE,
    ),
    "numbered columns": ("Item 1,Item 2 / tea,jam / tea, / oat,jam", THREE),
    "pandas' columns": (",0,1 / 0,tea,jam / 1,tea, / 2,oat,jam", THREE),
    "an id column": ("TID,Item1,Item2 / 1,tea,jam / 2,tea, / 3,oat,jam", THREE),
    "an id and a date": (
        "id,date,item1,item2 / 1,2024-01-02,tea,jam / 2,2024-01-02,tea, / 3,2024-01-03,oat,jam",
        THREE,
    ),
    "an id column, no header": ("1,tea,jam / 2,tea / 3,oat,jam", THREE),
    "a coded id, no header": ("T100,tea,jam / T200,tea / T300,oat,jam", THREE),
    "a short header": ("id,items / 1,tea,jam / 2,tea / 3,oat,jam", THREE),
    "a header of one word": ("items / tea,jam / tea / oat,jam", THREE),
    "that header twice": ("items / tea,jam / tea / items / oat,jam", THREE),
    "lists": ('id,items / 1,"tea,jam" / 2,tea / 3,"oat, jam"', THREE),
    "lists of another name": ('Nr,Inhalt / 1,"tea,jam" / 2,tea / 3,"oat,jam"', THREE),
    "lists with semicolons": ("id,products / 1,tea;jam / 2,tea / 3,oat;jam", THREE),
    "lists with spaces": ("id,items / 1,tea jam / 2,tea / 3,oat jam", THREE),
    "lists, no header": ("1\ttea,jam / 2\ttea / 3\toat,jam", THREE),
    "lists of numbers": ('id,items / 1,"1,2" / 2,1 / 3,"3,2"', "1 2 / 1 / 3 2"),
    "lists with pluses": ("id,items / 1,tea + jam / 2,tea / 3,oat + jam", THREE),
    "R's lists": ('id,items / 1,"c(""tea"", ""jam"")" / 2,tea / 3,"c(""oat"", ""jam"")"', THREE),
    "lists above a total": ('id,items,n / 1,"tea,jam",2 / 2,tea,1 / 3,"oat,jam",2 / ,,5', THREE),
    "Python lists": (
        """id,cart / 1,"['tea', 'a, b']" / 2,[] / 3,"[""it's"", 'tea']\"""",
        "tea a,_b / - / it's tea",
    ),
    "JSON lists": ('id,items / 1,"[""cr\\u00e8me"", ""tea""]" / 2,"[""tea""]"', "crème tea / tea"),
    "arules sets": ('items,transactionID / "{tea,a\\,b}",1 / {tea},2', "tea a,b / tea"),
    "printed lists": ("['tea', 'jam'] / ['tea'] / ['oat', 'jam']", THREE),
    "quoted baskets": ('"tea,jam" / "tea" / "oat,jam"', THREE),
    "long": ("order,item / 1,tea / 2,tea / 3,oat / 1,jam / 3,jam", THREE),
    "long, item first": ("Product,Receipt No / tea,1 / jam,1 / tea,2 / oat,3 / jam,3", THREE),
    "long, no header": ("1,tea / 1,jam / 2,tea / 3,oat / 3,jam", THREE),
    "long, unknown names": ("Kuitti,Tuote / 1,tea / 1,jam / 2,tea / 3,oat / 3,jam", THREE),
    "long, word keys": ("customer,product / ann,tea / ann,jam / bob,tea / cy,oat / cy,jam", THREE),
    "long, German": (
        "BELEGNR;Datum;Artikelbezeichnung;Menge;Preis / 1;01.02.2024;tea;1;2,5 / "
        "1;01.02.2024;jam;1;3,0 / 2;01.02.2024;tea;2;2,5 / "
        "3;02.02.2024;oat;1;1,0 / 3;02.02.2024;jam;1;3,0",
        THREE,
    ),
    "long, Chinese": (
        "订单号,商品名称,数量 / A1,tea,1 / A1,jam,1 / A2,tea,1 / A3,oat,2 / A3,jam,1",
        THREE,
    ),
    "long, codes and names": (
        "order_id,product_id,product_name / 1,7,tea / 1,8,jam / 2,7,tea / 3,9,oat / 3,8,jam",
        THREE,
    ),
    "long, all numbers": (
        "order_id,product_id,add_to_cart_order,reordered / 1,7,1,0 / 1,8,2,1 / 2,7,1,1",
        "7 8 / 7",
    ),
    "long, row ids": (
        ",id,order,item / 0,10,1,tea / 1,11,1,jam / 2,12,2,tea / 3,13,3,oat / 4,14,3,jam",
        THREE,
    ),
    "long, commas in names": (
        'order,item / 1,"cap, red" / 1,"cap, blue" / 2,"top, red"',
        "cap,_red cap,_blue / top,_red",
    ),
    "long, titles and totals": (
        "Sales report / Store:,Leeds /  / order,item,qty / 1,tea,1 / 1,jam,1 / 2,tea,1 / "
        "3,oat,1 / 3,jam,1 / Total,5,5 /  / Printed by the till",
        THREE,
    ),
    "long, files joined": (
        "order,item / 1,tea / 1,jam / \ufefforder,item / 2,tea / 3,oat / 3,jam",
        THREE,
    ),
    "long, whole lines quoted": (
        '"order,item" / "1,tea" / "1,jam" / "2,tea" / "3,oat" / "3,jam"',
        THREE,
    ),
    "long, merged cells": ("order,item / 1,tea / ,jam / 2,tea / 3,oat / ,jam", THREE),
    "long, an outline": ("order,item / 1, / ,tea / ,jam / 2, / ,tea / 3, / ,oat / ,jam", THREE),
    "long, a sparse id beside the key": (
        "Name,Lineitem name,Receipt No / #1,tea,71 / #1,jam, / #2,tea, / #3,oat,72 / #3,jam,",
        THREE,
    ),
    "long, an optional last column": (
        "order,item,qty,note / 1,tea,1 / 1,jam,1,gift / 2,tea,2 / 3,oat,1,gift / 3,jam,3",
        THREE,
    ),
    "long, codes as formulas": ('order,sku / ="01",="007" / ="01",="7" / ="1",="7"', "007 7 / 7"),
    "long, spaces": ("order item / 1 7 / 1 8 / 2 7", "7 8 / 7"),
    "one-hot": ("tea,jam,oat / 1,1,0 / 1,0,0 / 0,1,1 / 0,0,0", THREE + " / -"),
    "one-hot, yes and no": ("Tid,tea,jam,oat / 1,Yes,yes,NO / 2,yes,no,no / 3,no,yes,yes", THREE),
    "one-hot, an index": (
        ",tea,jam,oat / 0,True,True,False / 1,True,False,False / 2,False,True,True",
        THREE,
    ),
    "one-hot, crosses": ("name,tea,jam,oat / ann,x,x, / bob,x,, / cy,,x,x", THREE),
    "one-hot, floats": ("tea,jam,oat / 1.0,1.0, / 1.0,0.0, / ,1.0,1.0", THREE),
    "one-hot, quantities": (
        "invoice,tea,jam,oat / 1,3,1,0 / 2,2,0,0 / 3,0,1,12 / 4,0,0,0",
        THREE + " / -",
    ),
    "one-hot, numbers as names": ("101,102,103 / 1,1,0 / 1,0,0 / 0,1,1", "101 102 / 101 / 102 103"),
    "one-hot, letters as names": ("x,y,z / 1,1,0 / 1,0,0 / 0,1,1", "x y / x / y z"),
    "one-hot, totals": (
        "id,tea,jam,oat,Total / 1,1,1,0,2 / 2,1,0,0,1 / 3,0,1,1,2 / Total,2,2,1,5",
        THREE,
    ),
    "one-hot, R's row names": ("tea,jam,oat / r1,1,1,0 / r2,1,0,0 / r3,0,1,1", THREE),
    "one-hot, a rule and a footer": (
        "id,tea,jam,oat / --,---,---,--- / 1,1,1,0 / 2,1,0,0 / 3,0,1,1 / (3 rows)",
        THREE,
    ),
    "a column of lists, quoted where needed": (
        'Transactions / "tea,jam" / rye bread',
        "tea jam / rye_bread",
    ),
    "NumPy lists": ("id,items / 1,['rye bread' 'jam'] / 2,['tea']", "rye_bread jam / tea"),
    "columns in reverse": ("Item 2,Item 1,Items / jam,tea,2 / ,tea,1 / jam,oat,2", THREE),
    "one-hot, exponents": ("1.00e+00,1.00e+00,0.00e+00 / 1.00e+00,0.00e+00,0.00e+00", "1 2 / 1"),
    "one-hot, another word for no": (
        "id,tea,jam,oat / 1,yes,yes,nope / 2,yes,nope,nope / 3,nope,yes,yes",
        THREE,
    ),
    "one-hot, a row of types": (
        "tea,jam,oat / d,d,d" + " / 1,1, / 1,, / ,1,1" * 3,
        " / ".join([THREE] * 3),
    ),
    "one-hot, no header": ("1 1 0 / 1 0 0 / 0 1 1", "1 2 / 1 / 2 3"),
    "one-hot, names that its index has too": (
        ",2,3,4 / 1,1,1,0 / 2,1,0,0 / 3,0,1,1 / 4,1,0,1",
        "2 3 / 2 / 3 4 / 2 4",
    ),
    "one-hot, an item a row": ("item,1,2,3 / tea,1,1,0 / jam,1,0,1 / oat,0,0,1", THREE),
    "one-hot, a transaction a column": (",T1,T2,T3 / tea,x,x, / jam,x,,x / oat,,,x", THREE),
    "one-hot, people by numbered items": (
        "name,item1,item2,item3 / ann,1,1,0 / bob,1,0,0 / cy,0,1,1",
        "item1 item2 / item1 / item2 item3",
    ),
    "lines joined by slashes": (MIXED.replace(" ", "/").replace("///", " / "), MIXED),
    "lines joined by spaced ampersands": (MIXED.replace(" ", " & ").replace("& / &", "/"), MIXED),
    "lists joined by slashes": (
        "id,items / " + " / ".join(f"{n},{'/'.join(b.split())}" for n, b in enumerate(EACH_MIXED)),
        MIXED,
    ),
    "fimi below its count": (f"20 / {TWENTY}", TWENTY),
    "fimi below counts of items and baskets": (f"4 20 / {TWENTY}", TWENTY),
    "fimi whose first basket could count it": ("1 3 / 1 2 / 2 3 / 3",) * 2,
    "fimi whose first basket is one known item": ("3 / 1 2 / 1 / 3 2",) * 2,
    "IBM's ids and sizes": ("1 1 2 7 8 / 2 2 1 7 / 3 3 3 1 8 9 / 4 4 1 2", "7 8 / 7 / 1 8 9 / 2"),
    "pandas' columns above numbers": (",0,1 / 0,7,1 / 1,0, / 2,9,1", "7 1 / 0 / 9 1"),
    "pandas' floats": (",0,1 / 0,7,8.0 / 1,8, / 2,9,7.0", "7 8 / 8 / 9 7"),
    "pandas' floats below a title": (
        "Sales report /  / ;0;1 / 0;7;8,0 / 1;8; / 2;9;7,0 / 3;7;",
        "7 8 / 8 / 9 7 / 7",
    ),
    "pandas' header again as a basket": (",0,1 / 0,7,1 / 1,0,1 / 2,9,0", "7 1 / 0 1 / 9 0"),
    "JSON that counts up": ("[[0, 1], [1, 2], [0, 2], [2, 3]]", "0 1 / 1 2 / 0 2 / 2 3"),
    "a first basket that counts up": ("0,1,2 / 1,3 / 2 / 0,4", "0 1 2 / 1 3 / 2 / 0 4"),
}

BELOW_A_TITLE = {"layout": "baskets", "header": False, "title_rows": 1}
# Each has the options that the error must offer, and what they then give.
DOUBTFUL = {
    "a customer over several days": (
        "member,date,item / 1,2024-01-01,tea / 1,2024-01-01,jam / 1,2024-01-02,tea / "
        "2,2024-01-02,oat / 2,2024-01-02,jam",
        {"transaction_column": ["member", "date"], "item_column": "item"},
        THREE,
    ),
    "receipt numbers that each store reuses": (
        "store,receipt,item / A,1,tea / A,1,jam / B,1,tea / B,2,oat / B,2,jam",
        {"transaction_column": ["receipt", "store"], "item_column": "item"},
        THREE,
    ),
    "an export without its header": (
        "1,2024-01-01,tea,2.50 / 1,2024-01-01,jam,3.10 / 2,2024-01-01,tea,2.50 / "
        "3,2024-01-02,oat,1.00 / 3,2024-01-02,jam,3.10",
        {"transaction_column": ["1"], "item_column": "3"},
        THREE,
    ),
    "an export in an unknown language": (
        "Kuitti,Myyjä,Tuote / 1,ann,tea / 1,ann,jam / 2,bob,tea / 3,ann,oat / 3,ann,jam",
        {"transaction_column": ["Kuitti"], "item_column": "Tuote"},
        THREE,
    ),
    "pairs of numbers": (
        "1 7 / 1 8 / 2 7 / 3 9 / 3 8 / 4 7",
        {"transaction_column": ["1"], "item_column": "2"},
        "7 8 / 7 / 9 8 / 7",
    ),
    "pairs of words": (
        "ann,tea / ann,jam / bob,tea / cy,oat / cy,jam",
        {"transaction_column": ["1"], "item_column": "2"},
        THREE,
    ),
    "attributes": (
        "colour,size / red,S / blue,M / red,M",
        {"layout": "attributes"},
        "colour=red size=S / colour=blue size=M / colour=red size=M",
    ),
    "attributes with an id": (
        "id,name,age / 1,ann,30 / 2,bob,40",
        {"layout": "attributes"},
        "id=1 name=ann age=30 / id=2 name=bob age=40",
    ),
    "flags beside a word": (
        "tea,jam,oat,town / 1,1,0,Ely / 1,0,0,Rye / 0,1,1,Ely",
        {"layout": "onehot", "skip_columns": ["town"]},
        THREE,
    ),
    "numbers before words": (
        "5,tea,jam / 5,tea / 9,oat,jam / 5,tea",
        {"layout": "baskets", "skip_columns": ["1"]},
        THREE + " / tea",
    ),
    "names in their own columns": (
        "tea,jam,oat / tea,jam, / tea,, / ,jam,oat",
        {"layout": "baskets", "header": True},
        THREE,
    ),
    "codes around the item": (
        "T1,C1,tea / T1,C1,jam / T2,C2,tea / T3,C1,oat / T3,C1,jam / T4,C2,tea",
        {"transaction_column": ["1"], "item_column": "3"},
        THREE + " / tea",
    ),
    "a title or an item": ("Groceries / tea,jam / tea / oat,jam", BELOW_A_TITLE, THREE),
    "an item or a title": (
        "gift basket / tea,jam / tea / oat,jam",
        {"layout": "baskets", "header": False},
        "gift_basket / " + THREE,
    ),
    "a phrase above many baskets": (
        "corner shop" + " / rye bread,Tea" * 50,
        BELOW_A_TITLE,
        " / ".join(["rye_bread Tea"] * 50),
    ),
    "quantities without zeros": (
        "tea,jam / 2,1 / 1, / 1,3",
        {"layout": "onehot"},
        "tea jam / tea / tea jam",
    ),
    "subtotals": (
        "order,item / 1,tea / 1,jam / 1,Total / 2,tea / 2,Total / 3,oat / 3,jam / 3,Total",
        {"transaction_column": ["order"], "item_column": "item", "where": ["item!=Total"]},
        THREE,
    ),
    "quantities in names": (
        'id,items / 1,"2 x tea, 1 x jam" / 2,1 x tea / 3,"4 x oat, 1 x jam"',
        {"items_column": "items", "strip_quantities": True},
        THREE,
    ),
    "a column of counts": (
        'items,count / "tea,jam",1 / tea,2 / "oat,jam",1',
        {"items_column": "items", "weight_column": "count"},
        "tea jam / tea / tea / oat jam",
    ),
    "two unknown words": (
        "id,tea,jam,oat / 1,da,da,ne / 2,da,ne,ne / 3,ne,da,da",
        {"layout": "onehot", "skip_columns": ["id"], "present": ["da"]},
        THREE,
    ),
    "a first basket of column words": (
        "dates,stock / tea,jam / tea / oat,jam",
        {"layout": "baskets", "header": False},
        "dates stock / " + THREE,
    ),
    "a few lists joined by slashes": (
        "id,items / 1,tea/jam / 2,tea / 3,oat/jam",
        {"items_column": "items"},
        THREE,
    ),
    "a few lines joined by slashes": (
        "rye bread/jam / rye bread / oat/jam",
        {"delimiter": "comma", "list_separator": "/"},
        "rye_bread jam / rye_bread / oat jam",
    ),
    "lists beside dates, with no header": (
        "1,2024-01-01,tea;jam / 2,2024-01-01,tea / 3,2024-01-02,oat;jam / 4,2024-01-02,tea",
        {"items_column": "3"},
        THREE + " / tea",
    ),
    "words down and numbers across": (
        ",1,2,3 / tea,1,1,0 / jam,1,0,1 / oat,0,0,1",
        {"layout": "onehot", "transposed": True},
        THREE,
    ),
    "a transposed table with totals": (
        "Product,Order 1,Order 2,Order 3,Total / tea,1,1,0,2 / jam,1,0,1,2 / oat,0,0,1,1 / "
        "Total,2,1,2,5",
        {"layout": "onehot", "transposed": True, "skip_columns": ["Total"]},
        THREE,
    ),
    "a transposed table with a slip": (
        "item,T1,T2,T3 / tea,1,1,0 / jam,1,0,1 / oat,0,0,1 / egg,0,0,0 / fig,x 2,0,0",
        {"layout": "attributes"},
        "item=tea T1=1 T2=1 T3=0 / item=jam T1=1 T2=0 T3=1 / item=oat T1=0 T2=0 T3=1 / "
        "item=egg T1=0 T2=0 T3=0 / item=fig T1=x_2 T2=0 T3=0",
    ),
    "numbers across that are items": (
        "name,7,8,9 / ann,1,1,0 / bob,1,0,0 / cy,0,1,1",
        {"layout": "onehot", "skip_columns": ["name"]},
        "7 8 / 7 / 8 9",
    ),
    "a count or an item": ("3 / 1 2 / 1 / 4 2", BELOW_A_TITLE, "1 2 / 1 / 4 2"),
    "an item or a count": (
        "3 / 1 2 / 1 / 4 2",
        {"layout": "baskets", "header": False},
        "3 / 1 2 / 1 / 4 2",
    ),
    "pandas' header or a basket": (
        "0,1,2,3 / 7,8,, / 8,,, / 5,6,7,9",
        {"layout": "baskets", "header": True},
        "7 8 / 8 / 5 6 7 9",
    ),
    "a few sizes": (
        "2 7 8 / 1 7 / 2 9 8",
        {"layout": "baskets", "skip_columns": ["1"]},
        "7 8 / 7 / 9 8",
    ),
    "names or lists": ("whole milk / rye bread", {"delimiter": "comma"}, "whole_milk / rye_bread"),
    "a name or a list": ('"salt, fine" / tea', {"columns": ["1"]}, "salt,_fine / tea"),
}


@pytest.mark.parametrize(("content", "expected"), ORDINARY.values(), ids=ORDINARY)
def test_an_ordinary_file_needs_no_options(content, expected):
    assert baskets_of(lines(content)) == sets(expected)


@pytest.mark.parametrize(
    "write", [",".join, " ".join, lambda basket: f'"{";".join(basket)}"'], ids=[",", " ", ";"]
)
def test_a_slash_in_names_parts_nothing(write):
    rng, colours = random.Random(1), ["red", "blue", "black", "white"]
    names = [*colours, *map("/".join, permutations(colours, 2))]
    baskets = [rng.sample(names, rng.randint(1, 4)) for _ in range(60)]
    long = [f"{key},{name}" for key, basket in enumerate(baskets) for name in basket]
    for rows in map(write, baskets), ["order,item", *long]:
        assert baskets_of("\n".join(rows)) == list(map(set, baskets))


@pytest.mark.parametrize(("content", "choice", "expected"), DOUBTFUL.values(), ids=DOUBTFUL)
def test_a_doubtful_file_is_refused_with_the_options_to_send(content, choice, expected):
    error = refusal(lines(content))
    assert error.code == "ambiguous_file"
    assert choice in error.extra["choices"]
    assert baskets_of(lines(content), **choice) == sets(expected)
    assert all(f"{option}=" in error.detail for option in error.extra["choices"][0])
    previews = error.extra["previews"]
    assert len({preview["description"] for preview in previews}) == len(previews)
    for options, preview in zip(error.extra["choices"], previews, strict=True):
        profile = read(lines(content), **options)[1]
        assert profile.first_baskets == preview["first_baskets"]
        assert f"({profile.transactions} basket" in preview["description"]
        assert f"of {profile.basket_sizes.mean:.1f} items on average)" in preview["description"]


PEOPLE = " / ".join(f"{n},Guest {chr(65 + n)},T{n * 2 // 3},{n}.5" for n in range(25))
IMPLAUSIBLE = {
    "rounded keys": ("order,item / 1.3E+12,tea / 1.3E+12,jam / 1.4E+12,tea", "rounded 'order'"),
    "commas in brackets": ('id,items / 1,"tea (hot, large), jam" / 2,"jam, oat"', "brackets"),
    "an id before a space": ("T1 a,b / T2 a / T3 b,c / T4 c", "starts with an id"),
    "an id joined to the first item": ("T1: a,b / T2: a / T3: b / T4: c", "starts with an id"),
    "a sum after each basket": ("a,b,2.5 / a,1.5 / b,c,a,4.5 / c,1.25", "has a figure"),
    "a list of people": (f"Seat,Name,Ticket,Fare / {PEOPLE}", "holds? no transactions"),
}


@pytest.mark.parametrize(("content", "cause"), IMPLAUSIBLE.values(), ids=IMPLAUSIBLE)
def test_an_implausible_reading_is_refused_unless_it_is_asked_for(content, cause):
    error = refusal(lines(content))
    assert error.code == "unreadable_file"
    assert re.search(cause, error.detail)
    options = dict(re.findall(r"(\w+)=(\w+)", error.detail))
    assert read(lines(content), **options)[0]


def test_a_question_about_the_format_ends_in_choices_that_need_no_other():
    rows = [["member", "date", "item"], [1, "2024-01-01", "tea"], [1, "2024-01-02", "jam"]]
    content = workbook(Notes=[["tea", "jam"]], Sales=rows)
    choices = refusal(content, names="exact").extra["choices"]
    key = {"transaction_column": ["member", "date"], "item_column": "item"}
    assert choices[:2] == [
        {"names": "exact", "sheet": "Notes"},
        {"names": "exact", "sheet": "Sales"} | key,
    ]


@pytest.mark.parametrize("delimiter", [",", " ", "\t"])
@pytest.mark.parametrize("spelling", ["{}", "i{}", "item_{}", "word"])
def test_random_baskets_are_read_as_they_are(delimiter, spelling):
    rng = random.Random(f"{delimiter}{spelling}")
    for _ in range(40):
        count = rng.choice([3, 8, 26])
        names = [
            chr(97 + n) * 3 if spelling == "word" else spelling.format(n) for n in range(count)
        ]
        sizes = rng.choice([(1, 3), (3, 3), (1, count)])
        baskets = [rng.sample(names, rng.randint(*sizes)) for _ in range(rng.choice([12, 40, 200]))]
        content = "".join(delimiter.join(basket) + "\n" for basket in baskets)
        assert read(content)[0] == [set(basket) for basket in baskets], content


@pytest.mark.parametrize("delimiter", ", ;")
@pytest.mark.parametrize("lone_items", [1000, 270_000])
def test_the_first_delimiter_may_come_late(delimiter, lone_items):
    assert read("c\n" * lone_items + f"a{delimiter}b\n")[0][-2:] == sets("c / a b")


def test_quantities_in_a_one_hot_table():
    assert baskets_of(lines("a,b / 3,1 / 2,0 / 0,0"), layout="onehot") == sets("a b / a / -")


def test_blank_keys_are_dropped_and_reported():
    baskets, profile = read(lines("order,item / 1,tea / ,jam / 1,ham / 2,tea / 2,oat"))
    assert baskets == sets("tea ham / tea oat")
    assert profile.model_dump()["dropped"] == {"blank_keys": {"count": 1, "rows": [3]}}


def test_wide_and_sparse_baskets_need_no_dense_table():
    baskets, profile = read("".join(f"bag,sku_{number}\n" for number in range(100_000)))
    assert (profile.transactions, profile.items) == (100_000, 100_001)
    assert baskets[99_999] == {"bag", "sku_99999"}


def test_baskets_without_a_header_can_be_taken_literally():
    content = lines("1,tea,jam / 2,tea")
    assert baskets_of(content, layout="baskets", header=False) == sets("1 tea jam / 2 tea")


def test_options_match_names_whatever_their_case_and_spaces():
    content = lines("Who , What  Exactly,Note / a,tea,x / a,jam,y / b,tea,z")
    options = {"transaction_column": " WHO", "item_column": "what exactly "}
    assert baskets_of(content, **options) == sets("tea jam / tea")


def test_columns_and_skip_columns_choose_the_items():
    content = lines("a,b,c / x,y,z / x,?,")
    assert baskets_of(content, layout="attributes", skip_columns="a") == sets("b=y c=z / -")
    assert baskets_of(content, layout="attributes", columns=["A", "c"]) == sets("a=x c=z / a=x")


def test_bins_have_about_equal_frequency_and_leave_other_columns_alone():
    rows = [f"{age};{age % 2};{'ab'[age % 2]}" for age in range(1, 7)]
    baskets = baskets_of(lines(" / ".join(["age;flag;kind", *rows, "7,5;;?"])), bins=2)
    assert baskets[0] == {"age=[1,4)", "flag=1", "kind=b"}
    assert [len({"age=[4,7.5]"} & basket) for basket in baskets] == [0, 0, 0, 1, 1, 1, 1]


def test_the_profile_shows_the_reading():
    _, profile = read(
        lines("Sales / order;item;n / 1;tea;1 /  / 1;jam;1 / 2;tea;1 / 2;tea;1 / 3;;1 / 4;oat;0"),
        where="n>0",
    )
    assert profile.model_dump(exclude={"read_as", "catalog", "columns"}) == {
        "transactions": 2,
        "items": 2,
        "format": "text",
        "column_names": ["order", "item", "n"],
        "dropped": {
            "title_rows": {"count": 1, "rows": [1]},
            "blank_rows": {"count": 1, "rows": [4]},
            "repeated_items": {"count": 1, "rows": [7]},
            "blank_items": {"count": 1, "rows": [8]},
            "filtered_rows": {"count": 1, "rows": [9]},
        },
        "lookups": [],
        "merged_names": [],
        "hints": [],
        "hint_details": [],
        "first_baskets": [["jam", "tea"], ["tea"]],
        "top_items": [{"item": "tea", "count": 2}, {"item": "jam", "count": 1}],
        "basket_sizes": {"min": 1, "median": 1.5, "mean": 1.5, "max": 2},
    }
    assert profile.read_as.model_dump(exclude_defaults=True) == {
        "layout": "long",
        "delimiter": ";",
        "encoding": "utf-8",
        "header": True,
        "title_rows": 1,
        "subheader_rows": 0,
        "footer_rows": 0,
        "repeated_headers": False,
        "row_names": False,
        "transaction_column": ["order"],
        "item_column": "item",
        "fill_down": False,
        "where": ["n>0"],
    }


@pytest.mark.parametrize(
    "names",
    [["-3", "2", "007", "7", "10", str(10**20), str(10**20 + 1)], ["10", "2", "B", "a", "é"]],
)
def test_names_are_sorted_by_value_only_where_all_are_integers(names):
    assert read(",".join(reversed(names)), header=False, layout="baskets")[1].first_baskets == [
        names
    ]
