BEGIN TRANSACTION;
CREATE TABLE "accelerator_requests" (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	project_id VARCHAR(255), 
	profile_id INTEGER NOT NULL, 
	group_index INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	unbound_at DATETIME, delete_due BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT fk_accelerator_requests_profile_id FOREIGN KEY(profile_id) REFERENCES device_profiles (id), 
	CONSTRAINT uniq_accelerator_requests0uuid UNIQUE (uuid)
);
INSERT INTO "accelerator_requests" VALUES(1,'d8ae9630-8ab5-4fe3-b104-ad1bf3d37ca1',NULL,1,0,'2027-01-02 12:57:55.000000',NULL,NULL,0);
INSERT INTO "accelerator_requests" VALUES(2,'3387d409-8c2d-47b0-afc9-18a43e15c0f0',NULL,2,0,'2027-01-02 12:57:55.000000',NULL,NULL,0);
INSERT INTO "accelerator_requests" VALUES(3,'015ad937-15bc-497c-8397-c11da3549237',NULL,3,0,'2027-01-02 12:57:57.000000',NULL,NULL,0);
INSERT INTO "accelerator_requests" VALUES(4,'1870a9b0-14e4-4b2a-9a1b-82d5f50be808',NULL,3,0,'2027-01-02 12:57:57.000000',NULL,NULL,0);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0003');
CREATE TABLE "attachments" (
	id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	uuid VARCHAR(36) NOT NULL, 
	request_id INTEGER, 
	device_id INTEGER, 
	pending VARCHAR(36), 
	unit INTEGER, 
	instance_uuid VARCHAR(36), 
	project_id VARCHAR(255), 
	hostname VARCHAR(255), 
	provider_uuid VARCHAR(36), 
	resource_class VARCHAR(255), 
	properties TEXT, 
	handle_type VARCHAR(255), 
	handle_uuid VARCHAR(36), 
	handle_address VARCHAR(255), 
	mdev_type VARCHAR(255), 
	physical_network VARCHAR(255), 
	companions TEXT, 
	start INTEGER, 
	device_uuid VARCHAR(36) NOT NULL, 
	device_name VARCHAR(512) NOT NULL, 
	identity VARCHAR(255) NOT NULL, 
	model VARCHAR(512), 
	serial VARCHAR(255), 
	path VARCHAR(255), 
	keeps_data BOOLEAN NOT NULL, 
	needs_cleaning BOOLEAN NOT NULL, 
	unallocated BOOLEAN NOT NULL, 
	domainless_since DATETIME, 
	card_left BOOLEAN NOT NULL, 
	bound_at DATETIME, 
	unbound_at DATETIME, 
	audited_at DATETIME, 
	ended_at DATETIME, ordered BOOLEAN DEFAULT 0 NOT NULL, failure TEXT, product VARCHAR(255), vgpu_type VARCHAR(255), unmanaged BOOLEAN DEFAULT 0 NOT NULL, from_allocation BOOLEAN DEFAULT 0 NOT NULL, migration_uuid VARCHAR(36), claimed_node INTEGER, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_attachments0uuid UNIQUE (uuid), 
	CONSTRAINT uniq_attachments0device_id_unit UNIQUE (device_id, unit), 
	CONSTRAINT fk_attachments_device_id FOREIGN KEY(device_id) REFERENCES devices (id), 
	CONSTRAINT uniq_attachments0request_id UNIQUE (request_id), 
	CONSTRAINT fk_attachments_request_id FOREIGN KEY(request_id) REFERENCES accelerator_requests (id)
);
INSERT INTO "attachments" VALUES(1,'2027-01-02 12:57:55.000000','2027-01-02 12:57:55.000000','e8d34a57-1c30-494b-bf02-7c544f375957',1,6,NULL,0,'d98b319a-a7d3-4ec0-96ca-ab01cd2550e7',NULL,'released-host','2838c117-8ec1-5052-9f70-5d76b45acd6d','PGPU','{}','PCI','54994b04-1b73-4897-b801-25ded3a346e3','0000:3b:00.0',NULL,NULL,'[]',NULL,'2838c117-8ec1-5052-9f70-5d76b45acd6d','gpu_0000:3b:00.0@released-host','10de:1eb8','NVIDIA T4',NULL,'0000:3b/00.0',0,0,0,NULL,0,'2027-01-02 12:57:55.000000',NULL,'2027-01-02 12:57:55.000000',NULL,0,NULL,'10de:1eb8',NULL,0,0,NULL,NULL);
INSERT INTO "attachments" VALUES(2,'2027-01-02 12:57:56.000000','2027-01-02 12:57:56.000000','0ed7b4f5-040f-4294-90bd-9295bb4f17e1',2,10,NULL,0,'c6c5a882-3d2d-43d0-8768-5dcb74802516',NULL,'released-host','8fb5f700-e610-5f43-84b1-f78a2614c8f3','VGPU','{}','MDEV','cdb991c4-381c-5295-8439-18cf0b40bf9c','0000:d8:00.0','nvidia-222',NULL,NULL,NULL,'8fb5f700-e610-5f43-84b1-f78a2614c8f3','gpu_0000:d8:00.0@released-host','10de:1eb8','NVIDIA T4',NULL,'0000:d8/00.0',0,0,0,NULL,0,'2027-01-02 12:57:56.000000',NULL,'2027-01-02 12:57:56.000000',NULL,0,NULL,'10de:1eb8','T4-4Q',0,0,NULL,NULL);
INSERT INTO "attachments" VALUES(3,'2027-01-02 12:57:57.000000','2027-01-02 12:57:57.000000','a8ec9a81-8b9b-40c3-a221-572621b7073c',3,1,NULL,0,'325dd588-8356-404a-b6f3-de682e380f90',NULL,'released-host','7c37fcee-c6db-5358-b085-b933b7ce5fa0','CUSTOM_INFERENTIA','{}','PCI','09ca09ca-d778-4d06-838a-6771a92a3090','0000:00:1c.0',NULL,NULL,'[]',NULL,'388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc','inferentia_0000:00:1c.0@released-host','1d0f:7064','AWS Inferentia',NULL,'0000:00/1c.0',0,0,0,NULL,0,'2027-01-02 12:57:57.000000',NULL,'2027-01-02 12:57:57.000000',NULL,0,NULL,'1d0f:7064',NULL,0,0,NULL,NULL);
INSERT INTO "attachments" VALUES(4,'2027-01-02 12:57:57.000000','2027-01-02 12:57:57.000000','0c593f4c-838b-421f-921f-9e225025c7c4',4,2,NULL,0,'325dd588-8356-404a-b6f3-de682e380f90',NULL,'released-host','7c37fcee-c6db-5358-b085-b933b7ce5fa0','CUSTOM_INFERENTIA','{}','PCI','99961c4f-3dc4-4645-adf2-ada2ff932e7e','0000:00:1d.0',NULL,NULL,'[]',NULL,'4963f624-bb4f-5703-a22b-38f0c8f3168f','inferentia_0000:00:1d.0@released-host','1d0f:7064','AWS Inferentia',NULL,'0000:00/1d.0',0,0,0,NULL,0,'2027-01-02 12:57:57.000000',NULL,'2027-01-02 12:57:57.000000',NULL,0,NULL,'1d0f:7064',NULL,0,0,NULL,NULL);
CREATE TABLE attributes (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	device_id INTEGER NOT NULL, 
	by_operator BOOLEAN NOT NULL, 
	"key" VARCHAR(255) NOT NULL, 
	value TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT fk_attributes_device_id FOREIGN KEY(device_id) REFERENCES devices (id) ON DELETE CASCADE, 
	CONSTRAINT uniq_attributes0device_id_by_operator_key UNIQUE (device_id, by_operator, "key"), 
	CONSTRAINT uniq_attributes0uuid UNIQUE (uuid)
);
INSERT INTO "attributes" VALUES(1,'7736c034-c16a-4ae8-a3e2-d9017c733cf8',1,0,'cores','4','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(2,'a0a24641-0c75-43fe-89b2-029b641aff56',1,0,'iommu_group','1448','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(3,'aa737124-f3cf-443a-b8f6-258195f131ea',1,0,'memory_mib','8192','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(4,'083e42d6-1d25-48fa-af93-8b60ef841ae8',1,0,'pci_class','0880','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(5,'fcbd3da2-f7dc-4165-9c89-6e7b2f7672ab',1,0,'physical_path','0000:00/1c.0','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(6,'5826257a-2be0-4eaf-a217-9930ea6ff0c5',1,0,'rc','CUSTOM_INFERENTIA','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(7,'360ad0af-1acf-44d9-a934-416a6599681e',1,0,'trait0','CUSTOM_AWS_INF1','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(8,'736a41ac-5c94-40ca-9226-8deaf67c9726',1,0,'trait1','CUSTOM_AWS_NEURON','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(9,'8ac7094a-8056-4b51-adff-cd00af52d358',2,0,'cores','4','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(10,'90882172-3976-4368-9700-76e432e199a3',2,0,'iommu_group','1464','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(11,'4e96da73-28f8-48cc-a267-3aaccf9d69f6',2,0,'memory_mib','8192','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(12,'606b0a6b-1d90-4968-bc94-634a3b1d00ac',2,0,'pci_class','0880','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(13,'be07dfdc-f13a-4551-8c17-cf446f01e1e8',2,0,'physical_path','0000:00/1d.0','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(14,'9edc726e-1cec-4a31-8756-0c27608921bd',2,0,'rc','CUSTOM_INFERENTIA','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(15,'f02d7e63-d9bb-4c52-ad24-d2b9b032b763',2,0,'trait0','CUSTOM_AWS_INF1','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(16,'17492703-6882-4e61-8485-4330d1d976b3',2,0,'trait1','CUSTOM_AWS_NEURON','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(17,'e0c0816c-2610-4858-8af0-0a54814ea9ba',3,0,'cores','4','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(18,'50747afd-16b8-491e-bc33-9a9723c01893',3,0,'iommu_group','1480','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(19,'d88b743b-27d3-4026-9ec8-7f72dd2933b4',3,0,'memory_mib','8192','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(20,'21cbe979-8f53-4918-9a35-457a1df0f2be',3,0,'pci_class','0880','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(21,'5f4e570c-794e-4357-97e0-5e1fb5123a3c',3,0,'physical_path','0000:00/1e.0','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(22,'5263657b-164c-45c3-96ed-a783466fe486',3,0,'rc','CUSTOM_INFERENTIA','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(23,'eb0fa562-88f3-40bd-b1e9-22526190814e',3,0,'trait0','CUSTOM_AWS_INF1','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(24,'7b88fd44-b8ac-4098-b6a0-4ef18ec8a833',3,0,'trait1','CUSTOM_AWS_NEURON','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(25,'62acf62c-75e1-4fe1-960e-ba61c4dd81a9',4,0,'cores','4','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(26,'899af41c-0eae-446e-8333-b30885e13848',4,0,'iommu_group','1496','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(27,'629c066e-a83c-4a31-abe4-7fbf98af5779',4,0,'memory_mib','8192','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(28,'deda008e-8f86-4144-9e91-659b78316fb5',4,0,'pci_class','0880','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(29,'c4a926f7-ff40-4592-8c8a-1c39ce1b77e3',4,0,'physical_path','0000:00/1f.0','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(30,'1823101d-037d-47ee-9806-db6bfc75f7ae',4,0,'rc','CUSTOM_INFERENTIA','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(31,'3065948a-3b49-4b83-9d76-e74606144081',4,0,'trait0','CUSTOM_AWS_INF1','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(32,'37643b96-d15e-4bbb-a5cd-42ea6e609421',4,0,'trait1','CUSTOM_AWS_NEURON','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(33,'4ee89856-f980-4c94-a037-1bcd56e8d7d2',5,0,'fpga_family','intel','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(34,'2ffe722b-15f0-49d9-9369-399c70f0d12a',5,0,'function_id','d8424dc4a4a3c413f89e433683f9040b','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(35,'f553684f-6e13-4727-a3cc-fdeb561ea1a5',5,0,'interface_id','69528db6eb31577a8c3668f9faa081f6','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(36,'63b497f8-d933-4b07-9628-662389c5692d',5,0,'iommu_group','99304','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(37,'d98a68b0-e45f-4394-a5e4-49708deeae16',5,0,'kernel_driver','dfl-pci','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(38,'e19e2fec-a02e-4e33-bfe9-befc19d0951a',5,0,'management_address','0000:18:00.0','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(39,'78d468c6-678b-45a7-9e24-69e81e56dfd3',5,0,'pci_class','1200','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(40,'79700805-4317-430c-bfeb-e669e79f430c',5,0,'physical_path','0000:18/00.0','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(41,'8401faf4-a6d6-48ad-a4e0-4d078b6196ca',5,0,'rc','FPGA','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(42,'b9c62517-7000-4c45-981a-ad211b0db8d8',5,0,'trait0','CUSTOM_FPGA_FUNCTION_ID_INTEL_D8424DC4A4A3C413F89E433683F9040B','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(43,'22aaef8a-1481-48ba-8f56-e6ad4ad4a909',5,0,'trait1','CUSTOM_FPGA_INTEL','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(44,'14f208e7-358b-45f2-b8fd-bb4d90931fa9',5,0,'trait2','CUSTOM_FPGA_INTEL_PAC_ARRIA10','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(45,'d1dd70f7-7b78-472c-8d11-6e26aeabd6c0',5,0,'trait3','CUSTOM_FPGA_PRODUCT_ID_09C4','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(46,'d8face6f-576c-47f7-9903-96cd4ce4378b',5,0,'trait4','CUSTOM_FPGA_REGION_INTEL_69528DB6EB31577A8C3668F9FAA081F6','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(47,'7fffbe17-4434-4a8e-b6db-41c30580a288',6,0,'iommu_group','242664','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(48,'317a80dc-215b-43bf-bbbd-3dd33c5ebcb3',6,0,'pci_class','0302','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(49,'34b494d1-9e27-4dce-aec1-c0b5b83e1806',6,0,'physical_path','0000:3b/00.0','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(50,'0fc457d7-85b7-4e34-b5f1-6a4aef9654aa',6,0,'rc','PGPU','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(51,'bcd097e9-9af0-4b1e-9df2-1d91eca09cfc',6,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(52,'3f750db0-9d64-4de4-a305-fa0b5e95f6e9',6,0,'trait1','CUSTOM_NVIDIA_1EB8','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(53,'5735f43e-3ed8-460b-9512-eb1b04d23812',6,0,'trait2','OWNER_CYBORG','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(54,'4cabfeae-14d2-47cb-90da-e45f1afde175',7,0,'iommu_group','386024','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(55,'ea53905a-76fa-43b6-a2e0-6fd362d46550',7,0,'pci_class','0302','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(56,'f0a71f88-80be-4e2f-9cd3-05b36bb31491',7,0,'physical_path','0000:5e/00.0','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(57,'727add0f-f902-45a8-82af-78df59177001',7,0,'rc','PGPU','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(58,'c5558c64-a4f8-4f39-9344-470aeace47d1',7,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(59,'949dae5b-fae6-41ff-8252-155ab2a456dc',7,0,'trait1','CUSTOM_NVIDIA_1EB8','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(60,'3f9cedbe-c123-4c98-bfc5-e88a9fdeac63',7,0,'trait2','OWNER_CYBORG','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(61,'7e1e6bf5-2101-454d-a021-0515ff3b4251',8,0,'iommu_group','549864','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(62,'b7bc3231-45b3-4fde-a055-dd741c349488',8,0,'pci_class','0302','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(63,'595e4ae0-7c3c-4ccc-9e20-e82ff9bdcba6',8,0,'physical_path','0000:86/00.0','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(64,'77533660-765c-4595-9714-c066f2c7e1f3',8,0,'rc','PGPU','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(65,'6d9e6ee1-011e-49f8-b343-0dbcea08b1f4',8,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(66,'178fe552-92ff-4366-91b7-ec4a8e0a07c0',8,0,'trait1','CUSTOM_NVIDIA_1EB8','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(67,'49cd2c32-665e-48bd-a247-d948ec159405',8,0,'trait2','OWNER_CYBORG','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(68,'34d3d38b-c097-4299-b294-8c2a01569869',9,0,'iommu_group','717800','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(69,'2c6e8010-6513-48da-86f4-118b3798a36c',9,0,'pci_class','0302','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(70,'0a8732b2-5977-4d56-aa9a-aefaa66c233c',9,0,'physical_path','0000:af/00.0','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(71,'79601620-0e69-49ec-a5a6-41820593fcec',9,0,'rc','PGPU','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(72,'175c9631-00b8-4d98-b1f1-0b4c70a71658',9,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(73,'cdc512c0-0a70-496b-9281-e3f641458342',9,0,'trait1','CUSTOM_NVIDIA_1EB8','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(74,'3c1ad3bf-6cc1-4985-b9a5-155c3c68300b',9,0,'trait2','OWNER_CYBORG','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(75,'b05e6036-dbef-4e10-9ae0-7f7dcf6dfcc7',10,0,'iommu_group','885736','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(76,'8f2d674d-74e9-4640-9099-85b570cf03ba',10,0,'kernel_driver','nvidia','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(77,'d64e1e82-1f0b-46a0-8d41-6ae5949da608',10,0,'pci_class','0302','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(78,'b3cfe98f-2bf4-471b-963b-c22fabca87dd',10,0,'physical_path','0000:d8/00.0','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(79,'df218b85-b860-4d4f-9123-2f1fad9bfc54',10,0,'vgpu_name','GRID T4-4Q','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(80,'3bab11bf-8b34-442a-bed2-5458d3789187',10,0,'vgpu_type','nvidia-222','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(81,'6c387d60-3c83-46c2-b3a5-4dc81fd6b3b4',10,0,'rc','VGPU','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(82,'733aa94a-b4db-48ea-a303-ac78be8a74ec',10,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(83,'b19531cb-8346-4b2a-a7b5-93a735f0e849',10,0,'trait1','CUSTOM_NVIDIA_1EB8_T4_4Q','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(84,'85758e52-7bda-43dd-b7c5-efe991630242',10,0,'trait2','OWNER_CYBORG','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(85,'aa403d86-bd82-4a7d-892b-e97a1da61f04',11,0,'busnum','2','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(86,'6ccae36e-ef13-4646-ae9e-f130bc73c534',11,0,'devnum','2','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(87,'d8dd6d8f-7303-4a26-bda0-cd233f35ee0e',11,0,'other_ids','18d1:9302','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(88,'3885fa21-efb8-4ff8-9e46-d2842d4e0bb8',11,0,'physical_path','0000:00/14.0/usb/1','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(89,'1c063adf-3051-4c28-bb32-a68690ab8b0b',11,0,'speed_mbps','5000','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(90,'7323421c-cefe-4962-ad7d-69ad33a22155',11,0,'sysfs_name','2-1','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(91,'d2773646-f0a8-4a68-8f12-c67938b55176',11,0,'rc','CUSTOM_EDGE_TPU','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(92,'e883864e-5ff8-469d-bba3-0e211d133947',11,0,'trait0','CUSTOM_USB_EDGE_TPU','2027-01-02 12:57:52.000000',NULL);
INSERT INTO "attributes" VALUES(93,'bdd20f86-f16d-46ae-b177-dd80c944972c',5,1,'trait_rack','CUSTOM_RACK_7','2027-01-02 12:57:54.000000',NULL);
CREATE TABLE charges (
	id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	attachment_uuid VARCHAR(36) NOT NULL, 
	instance_uuid VARCHAR(36), 
	project_id VARCHAR(255), 
	resource_class VARCHAR(255), 
	model VARCHAR(512), 
	product VARCHAR(255), 
	vgpu_type VARCHAR(255), 
	mdev_type VARCHAR(255), 
	device_uuid VARCHAR(36) NOT NULL, 
	device_name VARCHAR(512) NOT NULL, 
	serial VARCHAR(255), 
	began_at DATETIME NOT NULL, 
	ended_at DATETIME, 
	announced BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "charges" VALUES(1,'2027-01-02 12:57:55.000000',NULL,'e8d34a57-1c30-494b-bf02-7c544f375957','d98b319a-a7d3-4ec0-96ca-ab01cd2550e7',NULL,'PGPU','NVIDIA T4','10de:1eb8',NULL,NULL,'2838c117-8ec1-5052-9f70-5d76b45acd6d','gpu_0000:3b:00.0@released-host',NULL,'2027-01-02 12:57:55.000000',NULL,0);
INSERT INTO "charges" VALUES(2,'2027-01-02 12:57:56.000000',NULL,'0ed7b4f5-040f-4294-90bd-9295bb4f17e1','c6c5a882-3d2d-43d0-8768-5dcb74802516',NULL,'VGPU','NVIDIA T4','10de:1eb8','T4-4Q','nvidia-222','8fb5f700-e610-5f43-84b1-f78a2614c8f3','gpu_0000:d8:00.0@released-host',NULL,'2027-01-02 12:57:56.000000',NULL,0);
INSERT INTO "charges" VALUES(3,'2027-01-02 12:57:57.000000',NULL,'a8ec9a81-8b9b-40c3-a221-572621b7073c','325dd588-8356-404a-b6f3-de682e380f90',NULL,'CUSTOM_INFERENTIA','AWS Inferentia','1d0f:7064',NULL,NULL,'388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc','inferentia_0000:00:1c.0@released-host',NULL,'2027-01-02 12:57:57.000000',NULL,0);
INSERT INTO "charges" VALUES(4,'2027-01-02 12:57:57.000000',NULL,'0c593f4c-838b-421f-921f-9e225025c7c4','325dd588-8356-404a-b6f3-de682e380f90',NULL,'CUSTOM_INFERENTIA','AWS Inferentia','1d0f:7064',NULL,NULL,'4963f624-bb4f-5703-a22b-38f0c8f3168f','inferentia_0000:00:1d.0@released-host',NULL,'2027-01-02 12:57:57.000000',NULL,0);
CREATE TABLE device_profiles (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	description TEXT, 
	groups TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_device_profiles0name UNIQUE (name), 
	CONSTRAINT uniq_device_profiles0uuid UNIQUE (uuid)
);
INSERT INTO "device_profiles" VALUES(1,'7d1d5926-ba05-470d-ae3e-13d430698c60','profile-a6c3f579',NULL,'[{"resources:PGPU": "1"}]','2027-01-02 12:57:55.000000',NULL);
INSERT INTO "device_profiles" VALUES(2,'204f5bfc-9de0-40ec-8658-d7bef15ededc','profile-e06a12ee',NULL,'[{"resources:VGPU": "1"}]','2027-01-02 12:57:55.000000',NULL);
INSERT INTO "device_profiles" VALUES(3,'80e57ac5-edc9-4d53-b91b-89d098e8dfcb','profile-2d027a62',NULL,'[{"resources:CUSTOM_INFERENTIA": "2"}]','2027-01-02 12:57:57.000000',NULL);
CREATE TABLE devices (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	host_id INTEGER NOT NULL, 
	"key" VARCHAR(255) NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	spec TEXT NOT NULL, 
	driver VARCHAR(255) NOT NULL, 
	kind VARCHAR(255) NOT NULL, 
	vendor_id VARCHAR(255) NOT NULL, 
	group_uuid VARCHAR(36), 
	holds TEXT NOT NULL, 
	state VARCHAR(16) NOT NULL, 
	shown_fault TEXT, 
	withhold_due VARCHAR(36), 
	programming TEXT, 
	programming_since DATETIME, 
	bitstream_id VARCHAR(36), 
	adopted_mdevs TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, total INTEGER DEFAULT '1' NOT NULL, resource_class VARCHAR(255) DEFAULT '' NOT NULL, model_name VARCHAR(512) DEFAULT '' NOT NULL, health VARCHAR(16) DEFAULT '' NOT NULL, traits TEXT, blocked_units INTEGER DEFAULT '0' NOT NULL, tags TEXT, in_place BOOLEAN, next_spec TEXT, design_unknown BOOLEAN DEFAULT 0 NOT NULL, operators_class VARCHAR(255), stale_turns INTEGER DEFAULT '0' NOT NULL, revision INTEGER, unseen_since DATETIME, narrow_link BOOLEAN DEFAULT 0 NOT NULL, shape_classes TEXT, set_sizes TEXT, board_caveat TEXT, board_size INTEGER, facts TEXT, product VARCHAR(255), vgpu_type VARCHAR(255), mdev_type VARCHAR(255), 
	PRIMARY KEY (id), 
	CONSTRAINT fk_devices_host_id FOREIGN KEY(host_id) REFERENCES hosts (id), 
	CONSTRAINT uniq_devices0host_id_key UNIQUE (host_id, "key"), 
	CONSTRAINT uniq_devices0host_id_name UNIQUE (host_id, name), 
	CONSTRAINT uniq_devices0uuid UNIQUE (uuid)
);
INSERT INTO "devices" VALUES(1,'388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc',1,'pci:0000:00:1c.0','inferentia_0000:00:1c.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1c.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1c.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 0, "sets": [], "peers": null}, "handles": [{"type": "PCI", "address": "0000:00:1c.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1448", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1c.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 12:57:52.000000','2027-01-02 12:57:52.000000',1,'CUSTOM_INFERENTIA','AWS Inferentia','ok',' CUSTOM_AWS_INF1 CUSTOM_AWS_NEURON ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,NULL,'1d0f:7064',NULL,NULL);
INSERT INTO "devices" VALUES(2,'4963f624-bb4f-5703-a22b-38f0c8f3168f',1,'pci:0000:00:1d.0','inferentia_0000:00:1d.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1d.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1d.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 1, "sets": [], "peers": null}, "handles": [{"type": "PCI", "address": "0000:00:1d.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1464", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1d.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 12:57:52.000000','2027-01-02 12:57:57.000000',1,'CUSTOM_INFERENTIA','AWS Inferentia','ok',' CUSTOM_AWS_INF1 CUSTOM_AWS_NEURON ',0,NULL,NULL,NULL,0,NULL,0,1,NULL,0,'','',NULL,NULL,NULL,'1d0f:7064',NULL,NULL);
INSERT INTO "devices" VALUES(3,'579ca397-a987-526d-93a4-5bde5d375d23',1,'pci:0000:00:1e.0','inferentia_0000:00:1e.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1e.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1e.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 2, "sets": [], "peers": null}, "handles": [{"type": "PCI", "address": "0000:00:1e.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1480", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1e.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 12:57:52.000000','2027-01-02 12:57:52.000000',1,'CUSTOM_INFERENTIA','AWS Inferentia','ok',' CUSTOM_AWS_INF1 CUSTOM_AWS_NEURON ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,NULL,'1d0f:7064',NULL,NULL);
INSERT INTO "devices" VALUES(4,'85b945ee-b6d7-5990-b3e0-84984c4bdaac',1,'pci:0000:00:1f.0','inferentia_0000:00:1f.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1f.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1f.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 3, "sets": [], "peers": null}, "handles": [{"type": "PCI", "address": "0000:00:1f.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1496", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1f.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 12:57:52.000000','2027-01-02 12:57:52.000000',1,'CUSTOM_INFERENTIA','AWS Inferentia','ok',' CUSTOM_AWS_INF1 CUSTOM_AWS_NEURON ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,NULL,'1d0f:7064',NULL,NULL);
INSERT INTO "devices" VALUES(5,'231b13cd-2624-5492-af88-e42f923150ae',1,'pci:0000:18:00.0','fpga_0000:18:00.0','{"driver": "fpga", "bus": "pci", "address": "0000:18:00.0", "kind": "FPGA", "vendor_id": "8086", "product_id": "09c4", "resource_class": "FPGA", "total": 1, "traits": ["CUSTOM_FPGA_FUNCTION_ID_INTEL_D8424DC4A4A3C413F89E433683F9040B", "CUSTOM_FPGA_INTEL", "CUSTOM_FPGA_INTEL_PAC_ARRIA10", "CUSTOM_FPGA_PRODUCT_ID_09C4", "CUSTOM_FPGA_REGION_INTEL_69528DB6EB31577A8C3668F9FAA081F6"], "numa_node": null, "model": "Intel PAC Arria10", "identity": "8086:09c4", "serial": null, "path": "0000:18/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:18:00.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"fpga_family": "intel", "function_id": "d8424dc4a4a3c413f89e433683f9040b", "interface_id": "69528db6eb31577a8c3668f9faa081f6", "iommu_group": "99304", "kernel_driver": "dfl-pci", "management_address": "0000:18:00.0", "pci_class": "1200", "physical_path": "0000:18/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','fpga','FPGA','8086',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 12:57:52.000000',NULL,1,'FPGA','Intel PAC Arria10','ok',' CUSTOM_FPGA_FUNCTION_ID_INTEL_D8424DC4A4A3C413F89E433683F9040B CUSTOM_FPGA_INTEL CUSTOM_FPGA_INTEL_PAC_ARRIA10 CUSTOM_FPGA_PRODUCT_ID_09C4 CUSTOM_FPGA_REGION_INTEL_69528DB6EB31577A8C3668F9FAA081F6 ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,NULL,'8086:09c4',NULL,NULL);
INSERT INTO "devices" VALUES(6,'2838c117-8ec1-5052-9f70-5d76b45acd6d',1,'pci:0000:3b:00.0','gpu_0000:3b:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:3b:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:3b/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:3b:00.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "242664", "pci_class": "0302", "physical_path": "0000:3b/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','gpu','GPU','10de',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 12:57:52.000000',NULL,1,'PGPU','NVIDIA T4','ok',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8 OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,NULL,'10de:1eb8',NULL,NULL);
INSERT INTO "devices" VALUES(7,'f8f475bc-7a3b-592f-bb6f-e25f70e65ed1',1,'pci:0000:5e:00.0','gpu_0000:5e:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:5e:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:5e/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:5e:00.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "386024", "pci_class": "0302", "physical_path": "0000:5e/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','gpu','GPU','10de',NULL,'{"disabled": "disabled: fan"}','disabled',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 12:57:52.000000','2027-01-02 12:57:55.000000',1,'PGPU','NVIDIA T4','ok',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8 OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,'{"disabled": "disabled: fan"}','10de:1eb8',NULL,NULL);
INSERT INTO "devices" VALUES(8,'b6ff746c-1a41-5f6f-b50b-e6658be7612c',1,'pci:0000:86:00.0','gpu_0000:86:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:86:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:86/00.0", "withheld": null, "health": {"state": "failed", "reason": "1 fatal PCIe error", "lasting": true}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:86:00.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "549864", "pci_class": "0302", "physical_path": "0000:86/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','gpu','GPU','10de',NULL,'{"fault": "1 fatal PCIe error"}','withheld','1 fatal PCIe error',NULL,NULL,NULL,NULL,'{}','2027-01-02 12:57:52.000000','2027-01-02 12:57:54.000000',1,'PGPU','NVIDIA T4','failed',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8 OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,'{"faults": ["1 fatal PCIe error"]}','10de:1eb8',NULL,NULL);
INSERT INTO "devices" VALUES(9,'c4f051df-6d1a-5ba5-9bf7-552f7e8f1c80',1,'pci:0000:af:00.0','gpu_0000:af:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:af:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:af/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:af:00.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "717800", "pci_class": "0302", "physical_path": "0000:af/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','gpu','GPU','10de',NULL,'{"missing": "missing: it is not there"}','missing',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 12:57:52.000000','2027-01-02 12:57:54.000000',1,'PGPU','NVIDIA T4','ok',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8 OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,'{"missing": "missing: it is not there"}','10de:1eb8',NULL,NULL);
INSERT INTO "devices" VALUES(10,'8fb5f700-e610-5f43-84b1-f78a2614c8f3',1,'pci:0000:d8:00.0','gpu_0000:d8:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:d8:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "VGPU", "total": 4, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8_T4_4Q", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:d8/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222", "physical_network": null, "managed": true}, {"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222", "physical_network": null, "managed": true}, {"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222", "physical_network": null, "managed": true}, {"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222", "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "885736", "kernel_driver": "nvidia", "pci_class": "0302", "physical_path": "0000:d8/00.0", "vgpu_name": "GRID T4-4Q", "vgpu_type": "nvidia-222"}, "host_use": null, "in_use": null, "keeps_data": false, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','gpu','GPU','10de',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 12:57:52.000000','2027-01-02 12:57:56.000000',4,'VGPU','NVIDIA T4','ok',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8_T4_4Q OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,1,NULL,0,'','',NULL,NULL,'{"was_probed": true}','10de:1eb8','T4-4Q','nvidia-222');
INSERT INTO "devices" VALUES(11,'0439346e-1da3-5391-a254-14f6356e7619',1,'usb:0000:00:14.0-1','usb_0000:00:14.0-1','{"driver": "usb", "bus": "usb", "address": "0000:00:14.0-1", "kind": "AICHIP", "vendor_id": "1a6e", "product_id": "089a", "resource_class": "CUSTOM_EDGE_TPU", "total": 1, "traits": ["CUSTOM_USB_EDGE_TPU"], "numa_node": null, "model": "Edge TPU", "identity": "1a6e:089a", "serial": null, "path": "0000:00/14.0/usb/1", "withheld": null, "health": {"state": "unknown", "reason": "no health data", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "USB", "address": "0000:00:14.0-1", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": true, "attributes": {"busnum": "2", "devnum": "2", "other_ids": "18d1:9302", "physical_path": "0000:00/14.0/usb/1", "speed_mbps": "5000", "sysfs_name": "2-1"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','usb','AICHIP','1a6e',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 12:57:52.000000',NULL,1,'CUSTOM_EDGE_TPU','Edge TPU','unknown',' CUSTOM_USB_EDGE_TPU ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,NULL,'1a6e:089a',NULL,NULL);
CREATE TABLE events (
	id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	kind VARCHAR(16) NOT NULL, 
	device_uuid VARCHAR(36) NOT NULL, 
	device_name VARCHAR(512) NOT NULL, 
	identity VARCHAR(255), 
	serial VARCHAR(255), 
	instance_uuid VARCHAR(36), 
	user_name VARCHAR(255), 
	hold VARCHAR(16), 
	detail TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "events" VALUES(1,'2027-01-02 12:57:52.000000',NULL,'appeared','388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc','inferentia_0000:00:1c.0@released-host','1d0f:7064',NULL,NULL,NULL,NULL,'1d0f:7064, path 0000:00/1c.0');
INSERT INTO "events" VALUES(2,'2027-01-02 12:57:52.000000',NULL,'appeared','4963f624-bb4f-5703-a22b-38f0c8f3168f','inferentia_0000:00:1d.0@released-host','1d0f:7064',NULL,NULL,NULL,NULL,'1d0f:7064, path 0000:00/1d.0');
INSERT INTO "events" VALUES(3,'2027-01-02 12:57:52.000000',NULL,'appeared','579ca397-a987-526d-93a4-5bde5d375d23','inferentia_0000:00:1e.0@released-host','1d0f:7064',NULL,NULL,NULL,NULL,'1d0f:7064, path 0000:00/1e.0');
INSERT INTO "events" VALUES(4,'2027-01-02 12:57:52.000000',NULL,'appeared','85b945ee-b6d7-5990-b3e0-84984c4bdaac','inferentia_0000:00:1f.0@released-host','1d0f:7064',NULL,NULL,NULL,NULL,'1d0f:7064, path 0000:00/1f.0');
INSERT INTO "events" VALUES(5,'2027-01-02 12:57:52.000000',NULL,'appeared','231b13cd-2624-5492-af88-e42f923150ae','fpga_0000:18:00.0@released-host','8086:09c4',NULL,NULL,NULL,NULL,'8086:09c4, path 0000:18/00.0');
INSERT INTO "events" VALUES(6,'2027-01-02 12:57:52.000000',NULL,'appeared','2838c117-8ec1-5052-9f70-5d76b45acd6d','gpu_0000:3b:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'10de:1eb8, path 0000:3b/00.0');
INSERT INTO "events" VALUES(7,'2027-01-02 12:57:52.000000',NULL,'appeared','f8f475bc-7a3b-592f-bb6f-e25f70e65ed1','gpu_0000:5e:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'10de:1eb8, path 0000:5e/00.0');
INSERT INTO "events" VALUES(8,'2027-01-02 12:57:52.000000',NULL,'appeared','b6ff746c-1a41-5f6f-b50b-e6658be7612c','gpu_0000:86:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'10de:1eb8, path 0000:86/00.0');
INSERT INTO "events" VALUES(9,'2027-01-02 12:57:52.000000',NULL,'appeared','c4f051df-6d1a-5ba5-9bf7-552f7e8f1c80','gpu_0000:af:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'10de:1eb8, path 0000:af/00.0');
INSERT INTO "events" VALUES(10,'2027-01-02 12:57:52.000000',NULL,'appeared','8fb5f700-e610-5f43-84b1-f78a2614c8f3','gpu_0000:d8:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'10de:1eb8, path 0000:d8/00.0');
INSERT INTO "events" VALUES(11,'2027-01-02 12:57:52.000000',NULL,'appeared','0439346e-1da3-5391-a254-14f6356e7619','usb_0000:00:14.0-1@released-host','1a6e:089a',NULL,NULL,NULL,NULL,'1a6e:089a, path 0000:00/14.0/usb/1');
INSERT INTO "events" VALUES(12,'2027-01-02 12:57:54.000000',NULL,'disabled','f8f475bc-7a3b-592f-bb6f-e25f70e65ed1','gpu_0000:5e:00.0@released-host','10de:1eb8',NULL,NULL,NULL,'disabled','disabled: fan');
INSERT INTO "events" VALUES(13,'2027-01-02 12:57:54.000000',NULL,'withheld','b6ff746c-1a41-5f6f-b50b-e6658be7612c','gpu_0000:86:00.0@released-host','10de:1eb8',NULL,NULL,NULL,'fault','1 fatal PCIe error');
INSERT INTO "events" VALUES(14,'2027-01-02 12:57:54.000000',NULL,'withheld','c4f051df-6d1a-5ba5-9bf7-552f7e8f1c80','gpu_0000:af:00.0@released-host','10de:1eb8',NULL,NULL,NULL,'missing','missing: it is not there');
CREATE TABLE heartbeats (
	id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	conductor VARCHAR(36) NOT NULL, 
	beat_at BIGINT NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_heartbeats0conductor UNIQUE (conductor)
);
CREATE TABLE hosts (
	id INTEGER NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	machine_id VARCHAR(64), 
	root_uuid VARCHAR(36), 
	root_name VARCHAR(255), 
	disabled_reason TEXT, 
	agent_version VARCHAR(64), 
	protocol VARCHAR(16), 
	pass_interval INTEGER NOT NULL, 
	last_seen DATETIME, 
	last_report DATETIME, 
	last_error TEXT, 
	last_error_at DATETIME, 
	failing BOOLEAN NOT NULL, 
	ticket BIGINT NOT NULL, 
	digest VARCHAR(64), 
	verdicts TEXT NOT NULL, 
	skipped TEXT NOT NULL, 
	cleaned_drivers TEXT NOT NULL, 
	confirmed TEXT NOT NULL, 
	audit_due_at DATETIME, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, duplicate_reason TEXT, silent BOOLEAN DEFAULT 0 NOT NULL, erased_drivers TEXT, unbound_claims TEXT, last_sighting DATETIME, report_sent_at DOUBLE, contested BOOLEAN DEFAULT 0 NOT NULL, completed_digest VARCHAR(64), probes TEXT, awaited_since DATETIME, libvirt_version VARCHAR(32), driver_due_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_hosts0name UNIQUE (name), 
	CONSTRAINT uniq_hosts0root_uuid UNIQUE (root_uuid)
);
INSERT INTO "hosts" VALUES(1,'released-host','b77dcbda1d7ac0a8c4a142a0d2537b77f91602dbb94f4fa8950dd3c6e3142c89','336f9739-ffc6-4d14-a38d-d5c593bee608','released-host',NULL,'2.0.0','1.2',60,'2027-01-02 12:57:58.000000','2027-01-02 12:57:58.000000',NULL,NULL,0,8,'f4f0638d9e81f3729f9946a530e2f2cd9b52ff651cf61bb077f3ce861ddf3980','[{"driver": "fpga", "status": "ok", "detail": "1 device", "warnings": []}, {"driver": "gpu", "status": "ok", "detail": "4 devices (1 withheld)", "warnings": []}, {"driver": "inferentia", "status": "ok", "detail": "4 devices", "warnings": []}, {"driver": "mdev", "status": "ok", "detail": "no devices", "warnings": []}, {"driver": "nic", "status": "ok", "detail": "no devices", "warnings": []}, {"driver": "nvme", "status": "ok", "detail": "no devices", "warnings": []}, {"driver": "pci", "status": "ok", "detail": "no devices", "warnings": []}, {"driver": "usb", "status": "ok", "detail": "1 device", "warnings": []}]','[]','[]','{"7c37fcee-c6db-5358-b085-b933b7ce5fa0": "3:5ddbec7d54a00776", "388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc": "1:f679711de96a45ae", "4963f624-bb4f-5703-a22b-38f0c8f3168f": "2:c50002f5bbc771ed", "579ca397-a987-526d-93a4-5bde5d375d23": "1:f679711de96a45ae", "85b945ee-b6d7-5990-b3e0-84984c4bdaac": "1:f679711de96a45ae", "231b13cd-2624-5492-af88-e42f923150ae": "3:eabdc46cc43d4e1b", "2838c117-8ec1-5052-9f70-5d76b45acd6d": "3:9c7775a467055b9c", "f8f475bc-7a3b-592f-bb6f-e25f70e65ed1": "3:802f4ebcf69a5470", "b6ff746c-1a41-5f6f-b50b-e6658be7612c": "3:802f4ebcf69a5470", "c4f051df-6d1a-5ba5-9bf7-552f7e8f1c80": "3:802f4ebcf69a5470", "8fb5f700-e610-5f43-84b1-f78a2614c8f3": "4:ac8746b1e8bcba13", "0439346e-1da3-5391-a254-14f6356e7619": "2:f9447ab4a039789e", "336f9739-ffc6-4d14-a38d-d5c593bee608": "1:new"}','2027-01-02 18:44:38.618554','2027-01-02 12:57:52.000000','2027-01-02 12:57:58.000000',NULL,0,'[]',NULL,NULL,1.79889467848262286182e+09,0,'5af1dae3e48dea4dc4c507d7c27e19d47566e15d3ed3185326cb6ed124914004','[{"answer": {"name": "NVML", "cards": {"0000:d8:00.0": "10de:1eb8 None None"}, "texts": {}, "error": null, "absent": true, "ticket": 0}, "cards": {"0000:d8:00.0": "10de:1eb8 None None"}, "earliest": {}, "ordered": null, "wanted": false}]',NULL,NULL,NULL);
CREATE TABLE imported (
	id INTEGER NOT NULL, 
	kind VARCHAR(16) NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_imported0kind_uuid UNIQUE (kind, uuid)
);
CREATE TABLE nonces (
	id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	value VARCHAR(32) NOT NULL, 
	expires_at DATETIME NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_nonces0value UNIQUE (value)
);
CREATE TABLE outbox (
	id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	uuid VARCHAR(36) NOT NULL, 
	event_type VARCHAR(64) NOT NULL, 
	payload TEXT NOT NULL, 
	taken_until DATETIME, 
	PRIMARY KEY (id)
);
CREATE TABLE retention (
	id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	kept_since DATETIME NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "retention" VALUES(1,'2027-01-02 12:57:51.000000',NULL,'2025-11-28 00:00:00.000000');
CREATE TABLE secrets (
	id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	name VARCHAR(64) NOT NULL, 
	value VARCHAR(255) NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_secrets0name UNIQUE (name)
);
CREATE INDEX ix_hosts_machine_id ON hosts (machine_id);
CREATE INDEX ix_devices_group_uuid ON devices (group_uuid);
CREATE INDEX ix_devices_programming_since ON devices (programming_since);
CREATE INDEX ix_devices_withhold_due ON devices (withhold_due);
CREATE INDEX ix_events_created_at ON events (created_at);
CREATE INDEX ix_events_device_uuid ON events (device_uuid);
CREATE INDEX ix_events_serial ON events (serial);
CREATE INDEX ix_events_instance_uuid ON events (instance_uuid);
CREATE INDEX ix_accelerator_requests_profile_id ON accelerator_requests (profile_id);
CREATE INDEX ix_accelerator_requests_project_id ON accelerator_requests (project_id);
CREATE INDEX ix_attachments_pending ON attachments (pending);
CREATE INDEX ix_attachments_instance_uuid ON attachments (instance_uuid);
CREATE INDEX ix_attachments_device_uuid ON attachments (device_uuid);
CREATE INDEX ix_attachments_serial ON attachments (serial);
CREATE INDEX ix_attachments_ended_at ON attachments (ended_at);
CREATE INDEX ix_attachments_card_left ON attachments (card_left);
CREATE INDEX ix_charges_attachment_uuid ON charges (attachment_uuid);
CREATE INDEX ix_charges_ended_at ON charges (ended_at);
CREATE INDEX ix_accelerator_requests_delete_due ON accelerator_requests (delete_due);
CREATE INDEX ix_nonces_expires_at ON nonces (expires_at);
COMMIT;
